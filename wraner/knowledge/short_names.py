"""Shortened titles: the longest runs of terms that all occur in one name, in any order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wraner.knowledge.common_words import COMMON_WORDS, FUNCTION_WORDS
from wraner.knowledge.hit import MOST_EDITS, Hit
from wraner.knowledge.index import MOST_CANDIDATES, Index
from wraner.knowledge.readings import Reading, is_exact
from wraner.knowledge.terms import Term

_LONGEST_TERMS = 16
# One word stands for a title only if it is this long, and rare in the catalogue.
_LONE_CHARS = 4
_LONE_TYPO_CHARS = 6
_RARE_SHARE = 0.02
_RARE_COUNT = 3
# Stands for the entries that were not searched, any of which may be meant.
_UNSEEN = -1


class _Step(NamedTuple):
    at: int
    reading: Reading


class ShortNames:
    def __init__(
        self, index: Index, terms: Sequence[Term], lattice: Sequence[Sequence[Reading]]
    ) -> None:
        self._index, self._terms = index, terms
        # Parts of long names are so many that a real word is never taken for a typo.
        self._lattice = [
            [r for r in readings if not r.edits or r.width > 1] if is_exact(readings) else readings
            for readings in lattice
        ]

    def hits(self) -> Iterator[Hit]:
        run: list[_Step] = []
        at = 0
        while at < len(self._terms):
            longer = self._extended(run, at)
            if len(longer) <= len(run):
                yield from self._hit(run)
            run = longer
            at += run[-1].reading.width if run else 1
        yield from self._hit(run)

    def _extended(self, run: list[_Step], at: int) -> list[_Step]:
        """The longest end of `run` that the term at `at` can follow, with that term."""
        steps = [_Step(at, reading) for reading in self._lattice[at]]
        if run and not self._terms[at].after_pause:
            for step in steps:
                if self._fits([run[-1], step]):
                    tails = ([*run[cut:], step] for cut in range(len(run) - 1))
                    return next(filter(self._fits, tails), [run[-1], step])
        if self._weak_start(at):
            return []
        return [max(steps, key=self._leads_on)] if len(steps) > 1 else steps

    def _leads_on(self, step: _Step) -> bool:
        after = step.at + step.reading.width
        following = self._lattice[after][:1] if after < len(self._lattice) else ()
        return step.reading.width > 1 or any(self._fits([step, _Step(after, r)]) for r in following)

    def _fits(self, run: Sequence[_Step]) -> bool:
        numbers = _numbers(run)
        if not len(numbers) == len(set(numbers)) <= _LONGEST_TERMS or _edits(run) > MOST_EDITS:
            return False
        return len(self._index.holding(numbers)) > 0

    def _hit(self, run: Sequence[_Step]) -> Iterator[Hit]:
        while run and self._weak_start(run[0].at):
            run = run[1:]
        while run and self._weak_end(run[-1]):
            run = run[:-1]
        numbers = _numbers(run)
        if not run or not self._is_telling(numbers, _edits(run)):
            return
        names = self._index.holding(numbers)
        if len(names):
            entries = self._index.owners(names)
            if min(map(self._index.frequency, numbers)) > MOST_CANDIDATES:
                entries.add(_UNSEEN)
            coverage = len(numbers) / self._index.length(int(names[0]))
            after = run[-1].at + run[-1].reading.width
            yield Hit(run[0].at, after, _edits(run), entries, False, coverage)

    def _weak_start(self, at: int) -> bool:
        """A number on its own before a title is a quantity, unlike that of "16-inch"."""
        term = self._terms[at]
        if at and term.word == self._terms[at - 1].word:
            return True
        if term.text.isnumeric():
            return at + 1 == len(self._terms) or " " in self._terms[at + 1].gap
        return term.text in FUNCTION_WORDS

    def _weak_end(self, step: _Step) -> bool:
        """The "a" of "Pixel 8a" is no article, and "Pixel 8" does not end there."""
        last = step.at + step.reading.width - 1
        term = self._terms[last]
        if last + 1 < len(self._terms) and term.word == self._terms[last + 1].word:
            return True
        return term.text in FUNCTION_WORDS and not (
            last and self._terms[last - 1].word == term.word
        )

    def _is_telling(self, numbers: Sequence[int], edits: int) -> bool:
        words = [self._index.term(number) for number in numbers]
        if all(word in COMMON_WORDS or word.isnumeric() for word in words):
            return False
        if len(words) > 1:
            return True
        rare = min(max(_RARE_COUNT, _RARE_SHARE * len(self._index.names)), MOST_CANDIDATES)
        least = _LONE_TYPO_CHARS if edits else _LONE_CHARS
        return len(words[0]) >= least and self._index.frequency(numbers[0]) <= rare


def _numbers(run: Sequence[_Step]) -> list[int]:
    return [number for step in run for number in step.reading.terms]


def _edits(run: Sequence[_Step]) -> int:
    return sum(step.reading.edits for step in run)
