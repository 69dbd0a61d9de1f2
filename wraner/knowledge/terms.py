"""Terms: words with their case, accents and punctuation folded away, as names are compared."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex

from wraner.text.words import Word, split_words

# Only marks on Latin, Greek and Cyrillic letters are accents. In other scripts they are vowels.
_ACCENTS = regex.compile(r"[\u0300-\u036f\p{Cf}]")
# Unicode does not decompose these.
_PLAIN = str.maketrans("\xf8\u0142\u0111\u0127\u0131", "oldhi") | {0xE6: "ae", 0x153: "oe"}


class Term(NamedTuple):
    text: str
    word: int


def text_terms(text: str, words: Sequence[Word]) -> list[Term]:
    folded = (Term(_fold(text[word.start : word.end]), at) for at, word in enumerate(words))
    return [term for term in folded if term.text]


def name_terms(name: str) -> list[str]:
    return [term.text for term in text_terms(name, split_words(name))]


def _fold(word: str) -> str:
    """Empty for punctuation."""
    if not any(map(str.isalnum, word)):
        return ""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return plain.translate(_PLAIN).lstrip("'\u2019")
