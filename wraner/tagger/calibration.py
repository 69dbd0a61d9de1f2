"""Turn signs that a span is right into the probability that it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

_SUREST = 1e-4


def log_odds(probability: float) -> float:
    bounded = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(bounded / (1 - bounded))


class Calibration(NamedTuple):
    """A logistic regression. `freedom` is how far evidence may move each of the `weights`."""

    weights: Sequence[float]
    freedom: Sequence[float]

    def __call__(self, signs: Sequence[float]) -> float:
        total = sum(weight * sign for weight, sign in zip(self.weights, signs, strict=True))
        return 0.5 + math.tanh(total / 2) / 2

    def refitted(self, signs: Sequence[Sequence[float]], right: Sequence[bool]) -> "Calibration":
        """From spans that the model had not been fitted on."""
        if not signs:
            return self
        rows, start, pull = np.array(signs), np.array(self.weights), np.array(self.freedom) ** -2.0
        # Steps by a bound on the curvature, unlike Newton's, cannot overshoot.
        step = np.linalg.inv(rows.T @ rows / 4 + np.diag(pull))
        weights = start
        for _ in range(200):
            slope = rows.T @ (expit(rows @ weights) - right) + pull * (weights - start)
            weights = weights - step @ slope
        return self._replace(weights=tuple(weights.tolist()))
