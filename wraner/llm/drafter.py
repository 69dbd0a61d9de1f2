"""A quick, rough guess at a query's mentions, for the LLM to check.

It is a ridge regression from the word vectors that retrieval has already computed, to each
word's type and to whether the word continues a mention.
"""

from collections.abc import Iterable

import numpy as np

from wraner.arrays import Floats
from wraner.text.passages import Mention, Passage

_RIDGE = 300
# More words than this no longer improve the guess.
_MAX_WORDS = 20_000


class Drafter:
    def __init__(self, types: Iterable[str]) -> None:
        self._types = list(types)
        self._lessons: list[tuple[Floats, Floats]] = []
        self._words = 0
        self._weights: Floats | None = None

    def learn(self, passage: Passage, vectors: Floats) -> None:
        if self._words < _MAX_WORDS:
            # Columns: in a mention, continues one, then the types.
            targets = np.zeros((len(vectors), 2 + len(self._types)), np.float32)
            for start, end, type_name, _ in passage.mentions:
                targets[start:end, [0, 2 + self._types.index(type_name)]] = 1
                targets[start + 1 : end, 1] = 1
            self._lessons.append((vectors, targets))
            self._words += len(vectors)

    def fit(self) -> None:
        if not self._lessons:
            return
        vectors, targets = map(np.concatenate, zip(*self._lessons, strict=True))
        self._lessons = []
        mean, scale = vectors.mean(axis=0), vectors.std(axis=0) + 1e-6
        standard = (vectors - mean) / scale
        gram = standard.T @ standard + _RIDGE * np.eye(len(mean), dtype=np.float32)
        self._weights = np.linalg.solve(gram, standard.T @ targets) / scale[:, None]
        self._bias = targets.mean(axis=0) - mean @ self._weights

    def draft(self, vectors: Floats) -> list[Mention]:
        if self._weights is None:
            return []
        # Not `@`, which would wake BLAS threads to spin on the LLM's cores.
        scores = np.einsum("ij,jk", vectors, self._weights) + self._bias
        runs: list[list[int]] = []
        for at in np.flatnonzero(scores[:, 0] > 0.5).tolist():
            if runs and runs[-1][1] == at and scores[at, 1] > 0.35:
                runs[-1][1] += 1
            else:
                runs.append([at, at + 1])
        return [
            Mention(start, end, self._types[scores[start:end, 2:].sum(axis=0).argmax()])
            for start, end in runs
        ]
