"""Terms: words with their case, accents and punctuation folded away, as names are compared."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from wraner.text.words import Word, split_words

# Only marks on Latin, Greek and Cyrillic letters are accents. In other scripts they are vowels.
_ACCENTS = regex.compile(r"[\u0300-\u036f\p{Cf}]")
# Unicode does not decompose these letters. The signs tell names apart: "S24+" is no "S24".
_PLAIN = str.maketrans(
    {"\xf8": "o", "\u0142": "l", "\u0111": "d", "\u0127": "h", "\u0131": "i"}
    | {"\xe6": "ae", "\u0153": "oe", "&": "and", "+": "plus"}
)
# Digits stand apart from letters, so that "128GB" and "128 GB" are the same.
_TERM = regex.compile(r"\p{N}+|\p{L}[\p{L}\p{M}]*|\p{Sc}")
_TRADE_MARKS = "\u2122", "\u2120"
_PAUSE = regex.compile(r"[,.:]\s|[;!?\n\u3001\u3002\uff0c]")


class Term(NamedTuple):
    """`word` is the number of the word that holds it, and `gap` the text since the last term."""

    text: str
    word: int
    gap: str

    @property
    def after_pause(self) -> bool:
        return bool(_PAUSE.search(self.gap))


def text_terms(text: str, words: Sequence[Word]) -> list[Term]:
    terms, last_end = [], 0
    for at, word in enumerate(words):
        for term in _fold(text[word.start : word.end]):
            terms.append(Term(term, at, text[last_end : word.start]))
            last_end = word.end
    return terms


def name_terms(name: str) -> tuple[str, ...]:
    return tuple([term for chunk in name.split() for term in _chunk_terms(chunk)])


@lru_cache(maxsize=1 << 16)
def _chunk_terms(chunk: str) -> tuple[str, ...]:
    """A catalogue repeats its words, and splitting them is most of the time that indexing takes."""
    return tuple(term.text for term in text_terms(chunk, split_words(chunk)))


def _fold(word: str) -> list[str]:
    if word.isascii() and word.isalpha():
        return [word.lower()]
    if word.startswith(_TRADE_MARKS):
        return []
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", word).casefold())
    return _TERM.findall(plain.translate(_PLAIN))
