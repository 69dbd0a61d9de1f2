"""Words: the unit that models see and that mentions are made of.

Raw text and a corpus's space-separated tokens give the same pieces, so "Chavez's party,"
and "Chavez 's party ," are one and the same input to a model.
"""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex

MAX_WORD_CHARS = 32

# Scripts written without spaces: each character is a word, so a mention can start anywhere.
_UNSPACED = r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = regex.compile(
    rf"""(?P<possessive>['\u2019][sS](?![{_LETTER}\p{{M}}]))
    | (?P<letters>{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\xad]{{0,{MAX_WORD_CHARS - 1}}}
        | (?=[\p{{L}}\p{{N}}])\X)
    | (?![\s\p{{Cc}}\p{{Cf}}])\X""",
    regex.VERBOSE | regex.VERSION1,
)
# With no quote or backslash left in it, a piece can stand inside a JSON string as it is.
_JSON_SAFE = str.maketrans(dict.fromkeys('"\u201c\u201d\u2018\u2019', "'") | {"\\": "/"})


class Word(NamedTuple):
    """`start` and `end` count code points. `piece` is what models see: the word after a space,
    or without one where it continues a compound such as "4:30" or "ORD-17"."""

    start: int
    end: int
    piece: str


def split_words(text: str) -> list[Word]:
    words = []
    for run in _unbroken_runs(text):
        lettered = [index for index, match in enumerate(run) if match.lastgroup == "letters"]
        compound = range(lettered[0] + 1, lettered[-1] + 1) if lettered else range(0)
        for index, match in enumerate(run):
            shown = unicodedata.normalize("NFC", match[0][:MAX_WORD_CHARS]).translate(_JSON_SAFE)
            words.append(Word(*match.span(), shown if index in compound else " " + shown))
    return words


def one_line(text: str) -> str:
    """The text without line breaks, control characters, double quotes or backslashes."""
    return " ".join(regex.sub(r"\p{Cc}", " ", text).translate(_JSON_SAFE).split())


def _unbroken_runs(text: str) -> Iterator[list[regex.Match[str]]]:
    run: list[regex.Match[str]] = []
    for match in _WORD.finditer(text):
        if run and match.start() > run[-1].end():
            yield run
            run = []
        run.append(match)
    if run:
        yield run
