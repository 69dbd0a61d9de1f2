"""The canonical value and the id that a span gets from the matches at its place."""

from collections.abc import Sequence

from wraner.knowledge.common_words import ARTICLES
from wraner.knowledge.match import Match
from wraner.knowledge.terms import name_terms
from wraner.text.words import Word

Identity = tuple[str | None, str | None]

_PRECEDENCE = "synonym", "catalog", "pattern"


def identify(matches: Sequence[Match], start: int, end: int, words: Sequence[Word]) -> Identity:
    """`matches` are of the span's type. Those with its very extent have the last word."""
    exact = [match for match in matches if (match.start, match.end) == (start, end)]
    near = exact or [match for match in matches if _stands_for(match, start, end, words)]
    if not near:
        return None, None
    best = min(near, key=_rank)
    if any(_rank(m) == _rank(best) and m.value != best.value for m in near if not exact):
        return None, None
    # A catalogue's id is not taken from a worse match than the one that gives the value.
    ids = {match.id for match in near if match.id and _rank(match)[:2] == _rank(best)[:2]}
    return best.value, ids.pop() if len(ids) == 1 else None


def _rank(match: Match) -> tuple[float, float, int]:
    return -match.similarity, -match.coverage, _PRECEDENCE.index(match.source)


def _stands_for(match: Match, start: int, end: int, words: Sequence[Word]) -> bool:
    """Whether a match that differs from the span by one word at an edge means the same thing.

    One more word in the match only says more. One more in the span may name something else,
    as in "iPhone 15 case", unless it is an article or punctuation, or comes with an identifier.
    """
    if abs(match.start - start) + abs(match.end - end) != 1:
        return False
    if match.end - match.start > end - start or match.source == "pattern":
        return True
    extra = start if start < match.start else end - 1
    return extra < len(words) and ARTICLES.issuperset(name_terms(words[extra].piece))
