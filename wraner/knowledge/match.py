"""A run of words that a domain's patterns, synonyms or catalogues recognise."""

from typing import Literal, NamedTuple

Source = Literal["pattern", "synonym", "catalog"]


class Match(NamedTuple):
    """`start` and `end` count words, end exclusive.

    `similarity` is 1 where only case and accents differ from the entry, and less with typos.
    `coverage` is the share of the entry's words that the text has: less than 1 if it is shortened.
    """

    start: int
    end: int
    type: str
    source: Source = "catalog"
    similarity: float = 1.0
    coverage: float = 1.0
    value: str | None = None
    id: str | None = None
