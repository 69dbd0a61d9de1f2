"""What a domain's owner knows beside the examples: patterns, synonyms and catalogues."""

from collections.abc import Sequence
from pathlib import Path

from wraner.domains.model import Domain, Entry
from wraner.knowledge.identity import Identity, identify
from wraner.knowledge.match import Match
from wraner.knowledge.matcher import Matcher
from wraner.knowledge.patterns import EncodedText, Pattern
from wraner.knowledge.tables import build_tables, cached_tables
from wraner.knowledge.terms import text_terms
from wraner.text.words import Word


class Knowledge:
    """Threads may share one. `types` are those with a pattern, a synonym or a catalogue."""

    def __init__(self, domain: Domain, cache: Path) -> None:
        self._patterns: list[tuple[str, Pattern]] = []
        self._matchers: list[Matcher] = []
        for name, rules in domain.rules.items():
            self._patterns += ((name, Pattern(source)) for source in rules.patterns)
            if entries := [Entry(*synonym) for synonym in rules.synonyms.items()]:
                self._matchers.append(Matcher(build_tables(entries), name, "synonym"))
        for name, catalogue in domain.catalogues.items():
            self._matchers.append(Matcher(cached_tables(catalogue, cache), name, "catalog"))
        self.types = frozenset(name for name, _ in self._patterns) | {
            matcher.type for matcher in self._matchers
        }

    def matches(self, text: str, words: Sequence[Word]) -> list[Match]:
        """In text order. They may overlap, but an extent, type and source has only one."""
        found: dict[tuple[object, ...], Match] = {}
        if self._patterns:
            encoded = EncodedText(text, words)
            for name, pattern in self._patterns:
                for start, end, value in pattern.find(encoded):
                    match = Match(start, end, name, "pattern", value=value)
                    found.setdefault(match[:4], match)
        if self._matchers:
            terms = text_terms(text, words)
            for matcher in self._matchers:
                for match in matcher.matches(terms, words):
                    found.setdefault(match[:4], match)
        return sorted(found.values(), key=lambda m: (m.start, m.end, m.type.casefold(), m.source))

    def identify(
        self, matches: Sequence[Match], start: int, end: int, type: str, words: Sequence[Word] = ()
    ) -> Identity:
        """The value and id of a span of words. With `words`, it may hold an article more."""
        near = [m for m in matches if m.start < end and start < m.end and m.type == type]
        return identify(near, start, end, words)
