"""The ways in which each term of a text may stand for a catalogue's terms."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from wraner.knowledge.common_words import COMMON_WORDS
from wraner.knowledge.index import Index
from wraner.knowledge.terms import Term

_NEIGHBOURS = 6
_TERMS_REMEMBERED = 4_096


class Reading(NamedTuple):
    """`width` terms of the text, read as these `terms` of the catalogue."""

    terms: tuple[int, ...]
    edits: int = 0
    width: int = 1


class Reader:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._alone = lru_cache(_TERMS_REMEMBERED)(self._read)

    def lattice(self, terms: Sequence[Term]) -> list[tuple[Reading, ...]]:
        """For each term, the readings that start there, the likeliest first."""
        lattice = [self._alone(term.text) for term in terms]
        for at in range(len(terms) - 1):
            first, second = terms[at].text, terms[at + 1].text
            # "air pods" may be "AirPods", but "1 5" is not 15.
            if not (first + second).isalpha() or terms[at + 1].after_pause:
                continue
            if (joined := self._index.number(first + second)) is not None:
                readings = (Reading((joined,), 1, 2), *lattice[at])
                lattice[at] = tuple(sorted(readings, key=lambda reading: reading.edits))
        return lattice

    def _read(self, term: str) -> tuple[Reading, ...]:
        own = self._index.number(term)
        readings = [] if own is None else [Reading((own,))]
        if term in COMMON_WORDS:
            return tuple(readings)
        readings += (Reading((other,), 1) for other in self._index.neighbours(term)[:_NEIGHBOURS])
        for cut in range(1, len(term)) if own is None and term.isalpha() else ():
            head = self._index.number(term[:cut])
            if head is not None and (tail := self._index.number(term[cut:])) is not None:
                readings.append(Reading((head, tail), 1))
        return tuple(readings)


def is_exact(readings: Sequence[Reading]) -> bool:
    """Whether the catalogue has the term as it is written."""
    return bool(readings) and not readings[0].edits
