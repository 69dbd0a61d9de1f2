"""Word vectors from a word2vec, GloVe or fastText file, through gensim."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import regex
from gensim import utils
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from wraner.arrays import Floats
from wraner.errors import InvalidError
from wraner.formats.files import format_suffix

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


class StaticEmbedder:
    def __init__(self, vectors: KeyedVectors) -> None:
        self._vectors = vectors
        self._spread = float(vectors.vectors[:1000].std())

    @classmethod
    def load(cls, path: Path) -> "StaticEmbedder":
        """gensim's own save format is a pickle, and so is not read."""
        location = str(path.absolute())
        try:
            with utils.open(location, "rb") as file:
                first_line = file.readline(1000)
            if first_line.startswith(_FASTTEXT_MAGIC):
                return cls(load_facebook_vectors(location))
            glove = not regex.fullmatch(rb"\d+\s+\d+\s*", first_line)
            binary = format_suffix(path) == ".bin"
            return cls(KeyedVectors.load_word2vec_format(location, binary=binary, no_header=glove))
        except (OSError, ValueError, EOFError, TypeError, AssertionError) as error:
            raise InvalidError(
                f"cannot read {path} as word2vec, GloVe or fastText vectors. In a text file, each "
                f"line needs a word and the same count of numbers, and none is blank ({error})"
            ) from None

    def embed(self, pieces: Sequence[str]) -> Floats:
        return np.array([self._vector(piece.strip()) for piece in pieces], np.float32)

    def _vector(self, word: str) -> Floats:
        for spelling in (word, word.lower()):
            if spelling in self._vectors:
                vector: Floats = self._vectors[spelling]
                return vector
        # An unknown word matches only itself, but for its digits: "A123" matches "a456".
        seed = zlib.crc32(regex.sub(r"\d", "0", word.lower()).encode())
        rng = np.random.default_rng(seed)
        noise: Floats = rng.standard_normal(self._vectors.vector_size, np.float32) * self._spread
        return noise
