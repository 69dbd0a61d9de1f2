"""`wraner domain ...`"""

import json
import logging
from argparse import Namespace
from collections import Counter

from wraner.cli.arguments import given_settings
from wraner.cli.tables import print_table
from wraner.domains.model import Domain
from wraner.domains.store import Store
from wraner.formats.examples import read_examples
from wraner.formats.files import json_line
from wraner.formats.types import read_types
from wraner.settings import Settings

log = logging.getLogger(__name__)


def push(arguments: Namespace) -> None:
    types = arguments.types and read_types(arguments.types)
    files = arguments.examples
    examples = files and [example for file in files for example in read_examples(file)]
    print(
        _headline(_store(arguments).push(arguments.name, types, examples, append=arguments.append))
    )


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
    if arguments.json:
        print(json_line(vars(domain) | {"examples": len(domain.examples)}))
        return
    mentions = Counter(span.type for example in domain.examples for span in example.entities)
    print(_headline(domain), end="\n\n")
    rows = [[name, mentions[name], definition] for name, definition in domain.types.items()]
    print_table([["type", "mentions", "definition"], *rows])


def export(arguments: Namespace) -> None:
    for example in _store(arguments).get(arguments.name, arguments.version).examples:
        print(json_line(example.to_json()))


def _store(arguments: Namespace) -> Store:
    return Store(Settings.load(**given_settings(arguments)).store)


def _headline(domain: Domain) -> str:
    sizes = f"{len(domain.types)} types, {len(domain.examples)} examples"
    return f"{domain.name}, version {domain.version}: {sizes}"
