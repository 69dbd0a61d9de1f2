"""Tokenise piece by piece, so that a word has the same tokens wherever it stands."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from tokenizers import Tokenizer

# SentencePiece puts a space before a text's first word. It lands on this anchor instead,
# which no piece contains and no vocabulary merges with what follows.
_ANCHOR = "\x01"

Tokens = tuple[int, ...]


class PieceTokenizer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A special token's spelling in a user's text is only text.
        tokenizer.encode_special_tokens = True
        self._tokenizer = tokenizer
        self._anchor_length = len(tokenizer.encode(_ANCHOR, add_special_tokens=False))
        framed = tokenizer.encode("a")
        first = framed.special_tokens_mask.index(0)
        last = first + framed.special_tokens_mask.count(0)
        self.opening: Tokens = tuple(framed.ids[:first])
        self.closing: Tokens = tuple(framed.ids[last:])
        self.encode = lru_cache(maxsize=50_000)(self._encode)

    @classmethod
    def load(cls, folder: Path) -> "PieceTokenizer":
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")))

    def encode_all(self, pieces: Iterable[str]) -> list[int]:
        return [token for piece in pieces for token in self.encode(piece)]

    def decode(self, tokens: Iterable[int]) -> str:
        return str(self._tokenizer.decode(list(tokens)))

    def vocabulary(self) -> list[str]:
        """Each token's text."""
        return [self.decode([token]) for token in range(self._tokenizer.get_vocab_size())]

    def _encode(self, piece: str) -> Tokens:
        ids = self._tokenizer.encode(_ANCHOR + piece, add_special_tokens=False).ids
        return tuple(ids[self._anchor_length :])
