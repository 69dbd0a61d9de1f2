"""Join a model's mentions with the domain's pattern matches, so that no words are used twice.

A pattern match becomes a span, and displaces the model's spans that it overlaps. Two things save
a model's span: it is longer and holds the whole match, or it has the same extent and good reason
for its type.
"""

from collections.abc import Collection, Sequence

from wraner.knowledge.match import Match
from wraner.text.passages import Mention

# From this score on, a model's type stands against a pattern's.
CONFIDENT = 0.9

Extent = tuple[int, int]


def with_patterns(
    mentions: Sequence[Mention], matches: Sequence[Match], expected: Collection[str]
) -> list[Mention]:
    """`mentions` do not overlap, and nor does the result, which is in text order."""
    patterned = _pattern_types(matches)
    inner = {at for start, end in patterned for at in range(start + 1, end)}
    # A span that starts or ends inside a match has only a part of it.
    whole = {(m.start, m.end): m for m in mentions if m.start not in inner and m.end not in inner}
    longer = {at for extent in whole.keys() - patterned.keys() for at in range(*extent)}
    for extent, types in patterned.items():
        if extent[0] not in longer:
            whole[extent] = _settle(extent, types, whole.get(extent), expected)
    return sorted(whole.values())


def _pattern_types(matches: Sequence[Match]) -> dict[Extent, list[str]]:
    """The types that match each extent. Of overlapping extents the longest counts, or the first."""
    patterned: dict[Extent, list[str]] = {}
    taken: set[int] = set()
    found = (match for match in matches if match.source == "pattern")
    for match in sorted(found, key=lambda m: (m.start - m.end, m.start, m.type.casefold())):
        extent = match.start, match.end
        if extent in patterned or taken.isdisjoint(range(*extent)):
            patterned.setdefault(extent, []).append(match.type)
            taken.update(range(*extent))
    return patterned


def _settle(
    extent: Extent, types: Sequence[str], model: Mention | None, expected: Collection[str]
) -> Mention:
    """An expected type comes first, then a confident model's, then a pattern's."""
    asked = [name for name in types if name in expected]
    if model and (model.type in expected or not asked):
        if model.type in types:
            return model._replace(score=1.0)
        if model.type in expected or model.score >= CONFIDENT:
            return model
    return Mention(*extent, (asked or types)[0])
