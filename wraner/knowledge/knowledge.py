"""What a domain's owner knows beside the examples: patterns, synonyms and catalogues."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from wraner.domains.model import Domain
from wraner.knowledge.match import Match
from wraner.knowledge.patterns import compile_pattern, pattern_matches
from wraner.knowledge.terms import name_terms, text_terms
from wraner.text.words import Word

_LONGEST = 12


class Knowledge:
    def __init__(self, domain: Domain, cache: Path) -> None:
        self._patterns = [
            (compile_pattern(pattern), name)
            for name, rules in domain.rules.items()
            for pattern in rules.patterns
        ]
        self._names: dict[str, list[str]] = {}
        self._phrases: dict[tuple[str, ...], dict[str, Match]] = {}
        for name, rules in domain.rules.items():
            for value, spellings in rules.synonyms.items():
                self._add((value, *spellings), Match(0, 0, name, "synonym", value=value))
        for name, catalogue in domain.catalogues.items():
            for title, aliases, key in catalogue.load():
                self._add((title, *aliases), Match(0, 0, name, value=title, id=key))
        self.types = frozenset(self._names) | {name for _, name in self._patterns}

    def matches(self, text: str, words: Sequence[Word]) -> list[Match]:
        found = [m for p, name in self._patterns for m in pattern_matches(p, name, text, words)]
        terms = text_terms(text, words) if self._phrases else []
        for first in range(len(terms)):
            for last in range(first, min(first + _LONGEST, len(terms))):
                phrase = tuple(term.text for term in terms[first : last + 1])
                for match in self._phrases.get(phrase, {}).values():
                    found.append(match._replace(start=terms[first].word, end=terms[last].word + 1))
        return found

    def identify(
        self, matches: Sequence[Match], start: int, end: int, type: str
    ) -> tuple[str | None, str | None]:
        return next(((m.value, m.id) for m in matches if m[:3] == (start, end, type)), (None, None))

    def sample(self, type: str, count: int, rng: Random) -> list[str]:
        names = self._names.get(type, [])
        return rng.sample(names, min(count, len(names)))

    def _add(self, spellings: Sequence[str], match: Match) -> None:
        self._names.setdefault(match.type, []).extend(spellings)
        for spelling in spellings:
            self._phrases.setdefault(tuple(name_terms(spelling)), {})[match.type] = match
