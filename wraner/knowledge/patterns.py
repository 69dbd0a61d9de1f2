"""Identifiers found by regular expressions. RE2 takes linear time, whatever the pattern."""

from collections.abc import Iterator, Sequence
from typing import Any

import re2

from wraner.errors import InvalidError
from wraner.knowledge.match import Match
from wraner.text.words import Word


def compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise InvalidError(f"the pattern {pattern!r} is not valid RE2: {error}") from None


def pattern_matches(compiled: Any, name: str, text: str, words: Sequence[Word]) -> Iterator[Match]:
    starts = {word.start: at for at, word in enumerate(words)}
    ends = {word.end: at + 1 for at, word in enumerate(words)}
    for found in compiled.finditer(text):
        if found.start() in starts and found.end() in ends:
            yield Match(starts[found.start()], ends[found.end()], name, "pattern", value=found[0])
