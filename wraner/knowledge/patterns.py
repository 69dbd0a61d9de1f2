"""Identifiers found by regular expressions. RE2 takes linear time, whatever the pattern."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import re2

from wraner.errors import InvalidError
from wraner.text.words import Word

# One search is linear, but a search from each word to the text's end would not be.
LONGEST_MATCH_WORDS = 32

# A group with one of these names holds the value.
_FORMS: dict[str, Callable[[str], str]] = {
    "value": str,
    "upper": str.upper,
    "lower": str.lower,
    "digits": lambda text: "".join(filter(str.isdigit, text)),
}


class EncodedText:
    """UTF-8 and its words' offsets. Given a `str`, RE2 would encode it again for each search."""

    def __init__(self, text: str, words: Sequence[Word]) -> None:
        self.data = text.encode()
        offsets, chars, size = [], 0, 0
        for offset in (offset for word in words for offset in (word.start, word.end)):
            size += len(text[chars:offset].encode())
            chars = offset
            offsets.append(size)
        self.starts, self.ends = offsets[::2], offsets[1::2]


class Pattern:
    def __init__(self, source: str) -> None:
        if "\b" in source or "\f" in source:
            raise InvalidError(
                f"the pattern {source!r} holds a control character; "
                "double each backslash, or use single quotes in YAML"
            )
        options = re2.Options()
        options.log_errors = False
        options.longest_match = True
        try:
            self._regexp = re2.compile(source, options)
        except re2.error as error:
            raise InvalidError(
                f"the pattern '{source}' is not valid: {error.args[0].decode(errors='replace')} "
                "(RE2 has no look-arounds or back-references)"
            ) from None
        if self._regexp.fullmatch(""):
            raise InvalidError(f"the pattern '{source}' also matches where there is no text")
        if source.removeprefix("(?i)").startswith("^"):
            raise InvalidError(
                f"the pattern '{source}' would match only at the start of a text; "
                "leave out ^ and $, since a match always covers whole words"
            )
        groups = self._regexp.groupindex
        self._forms = [(groups[name], form) for name, form in _FORMS.items() if name in groups]

    def find(self, text: EncodedText) -> Iterator[tuple[int, int, str]]:
        """Start, end and value of the leftmost, longest runs of whole words that match."""
        first, count = 0, len(text.starts)
        while first < count:
            after = min(first + 2 * LONGEST_MATCH_WORDS, count)
            found = self._regexp.search(text.data, text.starts[first], text.ends[after - 1])
            # A match that starts later than this may end outside the part that was searched.
            searched = count if after == count else first + LONGEST_MATCH_WORDS
            first = min(bisect_left(text.starts, found.start()), searched) if found else searched
            if first < searched:
                end, value = self._longest(text, first)
                if end > first:
                    yield first, end, value
                first = max(end, first + 1)

    def _longest(self, text: EncodedText, first: int) -> tuple[int, str]:
        after = min(first + LONGEST_MATCH_WORDS, len(text.ends))
        while after > first:
            found = self._regexp.match(text.data, text.starts[first], text.ends[after - 1])
            if not found:
                break
            after = bisect_right(text.ends, found.end())
            if after > first and text.ends[after - 1] == found.end():
                return after, self._value(found)
        return first, ""

    def _value(self, found: Any) -> str:
        group, form = next((pair for pair in self._forms if found[pair[0]]), (0, str))
        return form(found[group].decode(errors="replace"))
