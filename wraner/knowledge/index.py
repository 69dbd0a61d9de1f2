"""Look-ups in a catalogue's tables. The cost of each is bounded, whatever the catalogue's size."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from rapidfuzz.distance import OSA

from wraner.knowledge.tables import END, TERM_BITS, Array, Tables, checksum, typo_spellings

# Of the names that hold a term, this many of the shortest are searched for a shortened title.
MOST_CANDIDATES = 1_000
_TERMS_A_KEY = 8


class Index:
    def __init__(self, tables: Tables) -> None:
        self._postings, self._name_entries = tables.postings, tables.name_entries
        # A memoryview gives single numbers several times faster than an array.
        self._view = SimpleNamespace(**{name: a.data for name, a in tables._asdict().items()})
        self.names = range(len(tables.name_entries))

    def number(self, term: str) -> int | None:
        for number in _with_key(self._view.exact_keys, term):
            if self.term(number) == term:
                return number
        return None

    def neighbours(self, term: str) -> list[int]:
        """The terms that are one edit away, the most frequent first."""
        keys = self._view.typo_keys
        near = {number for spelling in typo_spellings(term) for number in _with_key(keys, spelling)}
        return [number for number in sorted(near) if OSA.distance(term, self.term(number)) == 1]

    def frequency(self, term: int) -> int:
        starts = self._view.posting_starts
        return int(starts[term + 1] - starts[term])

    def narrow(self, branch: range, depth: int, term: int) -> range:
        """`branch` is the sorted names that share `depth` terms. Keep those with `term` next."""
        terms, starts = self._view.name_terms, self._view.name_starts

        def next_term(name: int) -> Any:
            return terms[starts[name] + depth]

        order = self._view.sorted_names
        first = bisect_left(order, term, branch.start, branch.stop, key=next_term)
        if first == branch.stop or next_term(order[first]) != term:
            return range(0)
        return range(first, bisect_right(order, term, first, branch.stop, key=next_term))

    def ending(self, branch: range, depth: int) -> set[int]:
        """The first and the last entry with a name of `branch` that has no more terms."""
        ended = self.narrow(branch, depth, END)
        order, entries = self._view.sorted_names, self._view.name_entries
        return {entries[order[at]] for at in (*ended[:1], *ended[-1:])}

    def holding(self, terms: Sequence[int]) -> Array:
        """The names with all of the terms, shortest first, out of `MOST_CANDIDATES`."""
        starts = self._view.posting_starts
        lists = sorted((self._postings[starts[term] : starts[term + 1]] for term in terms), key=len)
        names = lists[0][:MOST_CANDIDATES]
        for others in lists[1:]:
            names = names[others.take(others.searchsorted(names), mode="clip") == names]
            if not len(names):
                break
        return names

    def owners(self, names: Array) -> set[int]:
        """The first and the last entry that the names belong to."""
        entries = self._name_entries[names]
        return {int(entries.min()), int(entries.max())}

    def length(self, name: int) -> int:
        starts = self._view.name_starts
        return int(starts[name + 1] - starts[name]) - 1

    def term(self, number: int) -> str:
        return _string(self._view.terms, self._view.term_starts, number)

    def label(self, entry: int) -> tuple[str, str | None]:
        """The entry's title and id."""
        labels, starts = self._view.labels, self._view.label_starts
        return _string(labels, starts, 2 * entry), _string(labels, starts, 2 * entry + 1) or None


def _with_key(keys: memoryview, spelling: str) -> Iterator[int]:
    wanted = checksum(spelling)
    first = bisect_left(keys, wanted)
    for key in keys[first : first + _TERMS_A_KEY]:
        if (key - wanted) >> TERM_BITS:
            return
        yield key - wanted


def _string(data: memoryview, starts: memoryview, at: int) -> str:
    return bytes(data[starts[at] : starts[at + 1]]).decode()
