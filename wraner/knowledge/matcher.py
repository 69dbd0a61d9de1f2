"""One type's catalogue or synonyms, matched against a text."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from wraner.knowledge.hit import Hit, similarity
from wraner.knowledge.index import Index
from wraner.knowledge.match import Match, Source
from wraner.knowledge.readings import Reader
from wraner.knowledge.short_names import ShortNames
from wraner.knowledge.tables import Tables
from wraner.knowledge.terms import Term
from wraner.knowledge.whole_names import whole_names
from wraner.text.words import Word

MATCHES_A_WORD = 4
# The similarity of all of a name's words in another order.
_REORDERED = 0.9


class Matcher:
    def __init__(self, tables: Tables, type_name: str, source: Source) -> None:
        self.index, self.type, self._source = Index(tables), type_name, source
        self._reader = Reader(self.index)

    def matches(self, terms: Sequence[Term], words: Sequence[Word]) -> Iterator[Match]:
        """The best entry for each extent, and of those that start together only the longest."""
        lattice = self._reader.lattice(terms)
        hits = list(whole_names(self.index, lattice))
        if self._source == "catalog":
            hits += ShortNames(self.index, terms, lattice).hits()
        best: dict[tuple[int, int], Hit] = {}
        for hit in sorted(hits, key=lambda h: (h.first, -h.after, _rank(h), -h.coverage)):
            if _whole_words(hit, terms) and similarity(terms[hit.first : hit.after], hit.edits):
                held = best.setdefault((hit.first, hit.after), hit)
                if _rank(held) == _rank(hit):
                    held.entries.update(hit.entries)
        for _, together in groupby(best.values(), key=lambda hit: hit.first):
            yield from (self._match(hit, terms, words) for hit in islice(together, MATCHES_A_WORD))

    def _match(self, hit: Hit, terms: Sequence[Term], words: Sequence[Word]) -> Match:
        run = terms[hit.first : hit.after]
        start, end = run[0].word, run[-1].word + 1
        gaps = "".join(term.gap for term in run[1:])
        if gaps.count("(") > gaps.count(")") and end < len(words) and ")" in words[end].piece:
            end += 1
        alike = similarity(run, hit.edits)
        if hit.coverage == 1 and not hit.whole:
            alike *= _REORDERED
        value, key = self.index.label(*hit.entries) if len(hit.entries) == 1 else (None, None)
        return Match(start, end, self.type, self._source, alike, hit.coverage, value, key)


def _rank(hit: Hit) -> tuple[int, bool]:
    return hit.edits, not hit.whole


def _whole_words(hit: Hit, terms: Sequence[Term]) -> bool:
    edges = (at for at in (hit.first, hit.after) if 0 < at < len(terms))
    return all(terms[at - 1].word != terms[at].word for at in edges)
