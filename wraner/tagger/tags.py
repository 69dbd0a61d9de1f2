"""A word's place in its mention. With O for the words outside, these are the BIOES tags."""

from collections.abc import Mapping

import numpy as np

from wraner.arrays import Ints
from wraner.text.passages import Passage

BEGIN, INSIDE, END, SINGLE = range(4)
PLACES = 4
OUTSIDE_TAG = 0


def word_places(length: int) -> Ints:
    return np.array([BEGIN, *[INSIDE] * (length - 2), END] if length > 1 else [SINGLE])


def word_tags(passage: Passage, type_numbers: Mapping[str, int]) -> Ints:
    """0 outside, else ``1 + PLACES * type + place``. A type without a number counts as outside."""
    tags = np.full(len(passage.pieces), OUTSIDE_TAG)
    for start, end, type_name, _ in passage.mentions:
        if type_name in type_numbers:
            tags[start:end] = 1 + PLACES * type_numbers[type_name] + word_places(end - start)
    return tags
