"""What makes a type's patterns, synonyms and threshold valid."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from wraner import limits
from wraner.domains.model import TypeRules
from wraner.errors import InvalidError
from wraner.knowledge.patterns import Pattern
from wraner.knowledge.terms import name_terms

_FIELDS = "patterns", "synonyms", "min_score"


def parse_rules(fields: Mapping[str, Any]) -> TypeRules:
    if unknown := [key for key in fields if key not in _FIELDS]:
        raise InvalidError(f"only definition, {', '.join(_FIELDS)} are read, not {unknown}")
    patterns = strings(fields.get("patterns"), "a pattern", limits.PATTERNS, limits.PATTERN_CHARS)
    for pattern in patterns:
        Pattern(pattern)
    return TypeRules(
        patterns, _synonyms(fields.get("synonyms") or {}), _score(fields.get("min_score"))
    )


def strings(given: object, what: str, most: int, chars: int) -> tuple[str, ...]:
    """From one string or a list of them, without blanks or repeats."""
    items: Sequence[object] = given if isinstance(given, list | tuple) else [given]
    texts = (limits.check_text(item, what, chars).strip() for item in items if item is not None)
    unique = tuple(dict.fromkeys(filter(None, texts)))
    if len(unique) > most:
        raise InvalidError(f"{what} is given {len(unique):,} times; the limit is {most:,}")
    return unique


def _synonyms(given: object) -> dict[str, tuple[str, ...]]:
    if not isinstance(given, Mapping):
        raise InvalidError("synonyms are a map of each value to its spellings: {grey: [gray]}")
    if len(given) > limits.SYNONYMS:
        raise InvalidError(f"there are more than {limits.SYNONYMS:,} synonyms, the limit")
    synonyms: dict[str, tuple[str, ...]] = {}
    meanings: dict[tuple[str, ...], str] = {}
    for key, spellings in given.items():
        value = limits.check_text(key, "a synonym's value", limits.ENTRY_CHARS).strip()
        what = f"a spelling of {value!r}"
        synonyms[value] = strings(spellings, what, limits.ALIASES, limits.ENTRY_CHARS)
        for spelling in (value, *synonyms[value]):
            if not (terms := name_terms(spelling)):
                raise InvalidError(f"the synonym {spelling!r} has no letter or digit to match")
            if (other := meanings.setdefault(terms, value)) != value:
                raise InvalidError(f"the synonym {spelling!r} means both {other!r} and {value!r}")
    return synonyms


def _score(given: Any) -> float | None:
    if given is None or given == "":
        return None
    # A YAML file's numbers arrive as text.
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(given, bool) and 0 <= float(given) <= 1:
            return float(given)
    raise InvalidError(f"min_score must be a number from 0 to 1, such as 0.5, not {given!r:.40}")
