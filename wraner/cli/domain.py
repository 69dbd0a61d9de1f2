"""`wraner domain ...`"""

import json
import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from wraner.cli.arguments import given_settings
from wraner.cli.domain_arguments import PINS
from wraner.cli.tables import print_table
from wraner.domains.model import Domain, Entry, Example, TypeRules, Types
from wraner.domains.store import Store
from wraner.errors import InvalidError, NotFoundError
from wraner.formats.catalogues import read_catalogues
from wraner.formats.examples import read_examples
from wraner.formats.files import json_line
from wraner.formats.types import read_types
from wraner.settings import Settings

log = logging.getLogger(__name__)


def push(arguments: Namespace) -> None:
    store = _store(arguments)
    types = arguments.types and read_types(arguments.types)
    files = arguments.examples
    examples = files and [example for file in files for example in read_examples(file)]
    catalogues: dict[str, Sequence[Entry] | None] = dict.fromkeys(arguments.remove_catalog)
    if arguments.catalog or arguments.column:
        names = _type_names(store, arguments, types, examples)
        catalogues |= read_catalogues(arguments.catalog, names, dict(arguments.column))
    given = {pin: value for pin in PINS if (value := getattr(arguments, f"pin_{pin}")) is not None}
    if both := given.keys() & arguments.unpin:
        raise InvalidError(f"{both.pop()} cannot be both pinned and unpinned")
    pins = given | dict.fromkeys(arguments.unpin)
    domain = store.push(
        arguments.name, types, examples, catalogues=catalogues, pins=pins, append=arguments.append
    )
    print(_headline(domain))


def list_all(arguments: Namespace) -> None:
    rows = [
        summary._asdict() | {"created": summary.created.isoformat(timespec="seconds")}
        for summary in _store(arguments).summaries()
    ]
    if arguments.json:
        print(json.dumps(rows))
    elif rows:
        print_table([list(rows[0]), *(list(row.values()) for row in rows)])
    else:
        log.info("No domains yet. Add one with `wraner domain push`.")


def show(arguments: Namespace) -> None:
    domain = _store(arguments).get(arguments.name, arguments.version)
    sizes = {name: catalogue.size for name, catalogue in domain.catalogues.items()}
    pins = {pin: value for pin, value in domain.pins._asdict().items() if value is not None}
    if arguments.json:
        rules = {name: vars(rules) for name, rules in domain.rules.items()}
        shown = {"examples": len(domain.examples), "rules": rules, "pins": pins}
        print(json_line(vars(domain) | shown | {"catalogues": sizes}))
        return
    mentions = Counter(span.type for example in domain.examples for span in example.entities)
    print(_headline(domain), end="\n\n")
    rows = [[name, mentions[name], definition] for name, definition in domain.types.items()]
    print_table([["type", "mentions", "definition"], *rows])
    if knowledge := [row for name in domain.types for row in _knowledge_rows(domain, name)]:
        print()
        print_table([["type", "has", ""], *knowledge])
    if pins:
        print("\npinned:", ", ".join(f"{pin} {value}" for pin, value in pins.items()))


def export(arguments: Namespace) -> None:
    for example in _store(arguments).get(arguments.name, arguments.version).examples:
        print(json_line(example.to_json()))


def _store(arguments: Namespace) -> Store:
    return Store(Settings.load(**given_settings(arguments)).store)


def _type_names(
    store: Store, arguments: Namespace, types: Types | None, examples: Sequence[Example] | None
) -> list[str]:
    """The types that a catalogue's headers may name."""
    names = list(types or ())
    if not types or arguments.append:
        with suppress(NotFoundError):
            names += store.get(arguments.name).types
    return names or list({span.type for example in examples or () for span in example.entities})


def _knowledge_rows(domain: Domain, name: str) -> Iterator[Sequence[object]]:
    rules = domain.rules.get(name, TypeRules())
    yield from ([name, "pattern", pattern] for pattern in rules.patterns)
    if rules.synonyms:
        yield [name, "synonyms", f"{len(rules.synonyms):,} values"]
    if name in domain.catalogues:
        yield [name, "catalogue", f"{domain.catalogues[name].size:,} entries"]
    if rules.min_score is not None:
        yield [name, "min_score", rules.min_score]


def _headline(domain: Domain) -> str:
    sizes = f"{len(domain.types)} types, {len(domain.examples)} examples"
    if entries := sum(catalogue.size for catalogue in domain.catalogues.values()):
        sizes += f", {entries:,} catalogue entries"
    return f"{domain.name}, version {domain.version}: {sizes}"
