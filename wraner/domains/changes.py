"""How a push changes a domain's types, examples and pins."""

from collections.abc import Mapping, Sequence
from typing import Any

from wraner.domains import checks
from wraner.domains.model import Domain, Example, Pins, TypeRules, Types, described
from wraner.llm.prompt import type_piece


def with_changes(
    old: Domain,
    types: Mapping[str, Any] | None,
    examples: Sequence[Example] | None,
    listed: Sequence[str],
    pins: Pins | Mapping[str, Any],
    append: bool,
) -> Domain:
    """The next version, without catalogues. `listed` are the types that are given one."""
    if examples is None:
        examples = old.examples
    elif append:
        # Appending one file twice adds nothing.
        known = set(old.examples)
        examples = [*old.examples, *(example for example in examples if example not in known)]
    checks.check_example_count(len(examples))
    if types is None:
        used = [*listed, *(span.type for example in examples for span in example.entities)]
        implied = dict.fromkeys({type_piece(name): name for name in used}.values(), "")
        new = _checked(old.types or implied, old.rules)
    else:
        new = _checked(types, types.rules if isinstance(types, Types) else {})
        new = _appended(old, new) if append else new
    examples = tuple(checks.with_defined_names(examples, new))
    changed = pins._asdict() if isinstance(pins, Pins) else pins
    pins = checks.parse_pins({**old.pins._asdict(), **changed})
    return Domain(old.name, old.version + 1, new, examples, new.rules, pins)


def _checked(types: Mapping[str, Any], rules: Mapping[str, TypeRules]) -> Types:
    return checks.parse_types(list(described(types, rules).items()))


def _appended(old: Domain, added: Types) -> Types:
    """A type that is there keeps whatever the new one does not mention."""
    spelling = {type_piece(name): name for name in old.types}
    types, rules = dict(old.types), dict(old.rules)
    for given, definition in added.items():
        name = spelling.get(type_piece(given), given)
        types[name] = definition or types.get(name, "")
        before, more = rules.get(name, TypeRules()), added.rules.get(given, TypeRules())
        synonyms = dict(before.synonyms)
        for value, spellings in more.synonyms.items():
            synonyms[value] = synonyms.get(value, ()) + spellings
        least = before.min_score if more.min_score is None else more.min_score
        rules[name] = TypeRules(before.patterns + more.patterns, synonyms, least)
    return _checked(types, rules)
