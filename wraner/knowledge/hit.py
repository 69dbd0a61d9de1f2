"""A run of a text's terms that one of the searches found in a catalogue."""

from collections.abc import Sequence
from typing import NamedTuple

from wraner.knowledge.terms import Term

MOST_EDITS = 2
_CHARS_AN_EDIT = 5


class Hit(NamedTuple):
    """`entries` has one item if the run can mean only that entry."""

    first: int
    after: int
    edits: int
    entries: set[int]
    whole: bool = True
    coverage: float = 1.0


def similarity(terms: Sequence[Term], edits: int) -> float:
    """0 if there are too many typos for so few letters."""
    chars = sum(len(term.text) for term in terms)
    return 1 - edits / chars if edits * _CHARS_AN_EDIT <= chars else 0.0
