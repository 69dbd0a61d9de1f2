"""Contextual word vectors from a transformer encoder: one pass serves retrieval and the tagger."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from wraner.arrays import Floats, Ints
from wraner.text.tokens import PieceTokenizer, Tokens

# The layers whose states are kept, as shares of the depth.
LAYER_SHARES = (1 / 3, 2 / 3, 1)
RETRIEVAL_LAYER = 1
_MAX_TOKENS = 500


def word_tokens(tokenizer: PieceTokenizer, pieces: Sequence[str]) -> list[Tokens]:
    """Each word's tokens. If they are too many, the longest words lose their ends."""
    # Some tokenizers drop a rare character altogether, and every word needs a vector.
    words = [tokenizer.encode(piece) or tokenizer.encode(" ?") for piece in pieces]
    while sum(map(len, words)) > _MAX_TOKENS and (longest := max(map(len, words))) > 1:
        words = [word[: longest * 3 // 4] for word in words]
    return words


class Encoder:
    """`forward` maps token ids ``[tokens]`` to states ``[tokens, layers, dimensions]``.

    `definition_weights` come with a tuned encoder, and are None for a plain one.
    """

    def __init__(
        self,
        tokenizer: PieceTokenizer,
        forward: Callable[[Ints], Floats],
        definition_weights: Mapping[str, Floats] | None = None,
    ) -> None:
        self._tokenizer = tokenizer
        self._forward = forward
        self.definition_weights = definition_weights

    def encode(self, pieces: Sequence[str], context: Sequence[str] = ()) -> Floats:
        """``[words, layers, dimensions]`` for the pieces, read after their context."""
        words = word_tokens(self._tokenizer, [*context, *pieces])
        opening, closing = self._tokenizer.opening, self._tokenizer.closing
        ids = [token for word in words for token in word]
        states = self._forward(np.array([*opening, *ids, *closing], np.int64))[len(opening) :]
        lengths = np.array([len(word) for word in words])
        starts = (lengths.cumsum() - lengths)[len(context) :]
        lengths = lengths[len(context) :]
        vectors: Floats = states[starts]
        for at in np.flatnonzero(lengths > 1):
            vectors[at] = states[starts[at] : starts[at] + lengths[at]].mean(axis=0)
        return vectors

    def embed(self, pieces: Sequence[str]) -> Floats:
        return self.encode(pieces)[:, RETRIEVAL_LAYER]
