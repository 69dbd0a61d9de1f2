"""Passages: stretches of words short enough for a model, cut from texts of any length."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from wraner.domains.model import Example
from wraner.text.words import Word, split_words

# Sizes count words, and a long word counts as several, so that they bound tokens too.
PASSAGE_SIZE = 96
OVERLAP_WORDS = 12
_BYTES_PER_SIZE = 12
_SENTENCE_ENDS = frozenset(".!?\u3002\uff01\uff1f")


class Mention(NamedTuple):
    """`start` and `end` count words, end exclusive."""

    start: int
    end: int
    type: str
    score: float = 1.0


class Passage(NamedTuple):
    pieces: tuple[str, ...]
    mentions: tuple[Mention, ...] = ()


def example_passages(example: Example) -> Iterator[Passage]:
    """A labelled text as passages that do not overlap, cut between its mentions."""
    words = split_words(example.text)
    mentions = _mentions_of(example, words)
    inside = {index for mention in mentions for index in range(mention.start + 1, mention.end)}
    starts = [mention.start for mention in mentions]
    for window in _windows(example.text, words, 0, inside.__contains__):
        held = mentions[bisect_left(starts, window.start) : bisect_left(starts, window.stop)]
        yield Passage(
            tuple(word.piece for word in words[window.start : window.stop]),
            tuple(
                Mention(start - window.start, min(end, window.stop) - window.start, type_name)
                for start, end, type_name, _ in held
            ),
        )


def query_windows(text: str, words: Sequence[Word]) -> list[range]:
    """Ranges of words that overlap, so that a mention across one cut is whole in the next."""
    return list(_windows(text, words, OVERLAP_WORDS, lambda _: False))


def join_windows(windows: Sequence[range], found: Sequence[Sequence[Mention]]) -> list[Mention]:
    """The windows' mentions as the text's. Where two clash, the one further from a cut wins."""
    ranked = []
    for window, mentions in zip(windows, found, strict=True):
        for mention in mentions:
            before = mention.start if window.start else PASSAGE_SIZE
            after = len(window) - mention.end if window != windows[-1] else PASSAGE_SIZE
            start, end = mention.start + window.start, mention.end + window.start
            ranked.append((-min(before, after), mention._replace(start=start, end=end)))
    return without_overlaps(mention for _, mention in sorted(ranked))


def without_overlaps(best_first: Iterable[Mention]) -> list[Mention]:
    """In text order."""
    taken: set[int] = set()
    kept = []
    for mention in best_first:
        if taken.isdisjoint(range(mention.start, mention.end)):
            taken.update(range(mention.start, mention.end))
            kept.append(mention)
    return sorted(kept)


def _mentions_of(example: Example, words: Sequence[Word]) -> list[Mention]:
    """Each span grows to whole words. Of two spans in one word, the first keeps it."""
    starts, ends = [word.start for word in words], [word.end for word in words]
    mentions: list[Mention] = []
    for span in example.entities:
        start = max(bisect_right(ends, span.start), mentions[-1].end if mentions else 0)
        end = bisect_left(starts, span.end)
        if start < end:
            mentions.append(Mention(start, end, span.type))
    return mentions


def _windows(
    text: str, words: Sequence[Word], overlap: int, splits_mention: Callable[[int], bool]
) -> Iterator[range]:
    def cut_quality(index: int) -> tuple[bool, bool, bool, int]:
        before, after = words[index - 1], words[index]
        line_break = "\n" in text[before.end : after.start]
        full_stop = before.piece[-1] in _SENTENCE_ENDS and (
            after.piece[0] == " " or not before.piece.isascii()
        )
        return not splits_mention(index), line_break or full_stop, after.piece[0] == " ", index

    sizes = [0, *accumulate(1 + len(word.piece.encode()) // _BYTES_PER_SIZE for word in words)]
    start = 0
    while start < len(words):
        limit = bisect_right(sizes, sizes[start] + PASSAGE_SIZE) - 1
        if limit == len(words):
            yield range(start, limit)
            return
        stop = max(range((start + limit + 1) // 2, limit + 1), key=cut_quality)
        yield range(start, stop)
        start = stop - min(overlap, (stop - start) // 2)
