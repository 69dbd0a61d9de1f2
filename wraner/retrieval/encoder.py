"""Contextual word vectors from a transformer encoder."""

from collections.abc import Callable, Sequence

import numpy as np

from wraner.arrays import Floats, Ints
from wraner.text.tokens import PieceTokenizer

_MAX_TOKENS = 500


class EncoderEmbedder:
    """`forward` maps token ids ``[tokens]`` to hidden states ``[tokens, dimensions]``."""

    def __init__(self, tokenizer: PieceTokenizer, forward: Callable[[Ints], Floats]) -> None:
        self._tokenizer = tokenizer
        self._forward = forward

    def embed(self, pieces: Sequence[str]) -> Floats:
        # Some tokenizers drop a rare character altogether, and every word needs a vector.
        words = [self._tokenizer.encode(piece) or self._tokenizer.encode(" ?") for piece in pieces]
        ids = [token for word in words for token in word]
        states = np.concatenate(
            [self._states(ids[at : at + _MAX_TOKENS]) for at in range(0, len(ids), _MAX_TOKENS)]
        )
        lengths = np.array([len(word) for word in words])
        sums: Floats = np.add.reduceat(states, lengths.cumsum() - lengths)
        return sums / lengths[:, None].astype(np.float32)

    def _states(self, ids: list[int]) -> Floats:
        opening, closing = self._tokenizer.opening, self._tokenizer.closing
        states = self._forward(np.array([*opening, *ids, *closing], np.int64))
        return states[len(opening) : len(opening) + len(ids)]
