"""Types: a JSON or YAML map of name to definition, or to a map of that and the rules."""

from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from wraner.domains.checks import parse_types
from wraner.domains.model import Types
from wraner.errors import InvalidError
from wraner.formats.files import format_suffix, parse_json, read_whole


class _Map(dict[Any, Any]):
    """Keeps repeated keys in `entries`, where a plain dict would lose one in silence."""

    def __init__(self, entries: list[tuple[Any, Any]]) -> None:
        super().__init__(entries)
        self.entries = entries


class _TextLoader(yaml.BaseLoader):
    """Every scalar is text, so a type may be called ``no`` or ``007``."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> _Map:
        return _Map(self.construct_pairs(node, deep=True))


def read_types(path: Path) -> Types:
    text = read_whole(path)
    try:
        if format_suffix(path) == ".json":
            types = parse_json(text, object_pairs_hook=_Map)
        else:
            types = yaml.load(text, _TextLoader)  # noqa: S506
        if isinstance(types, InvalidError):
            raise types
        if not isinstance(types, _Map):
            raise InvalidError("expected a JSON or YAML map of type name to definition")
        for fields in types.values():
            _check_repeats(fields)
        return parse_types(types.entries)
    except (yaml.YAMLError, TypeError, RecursionError) as error:
        raise InvalidError(f"{path}: not valid YAML ({error})") from None
    except InvalidError as error:
        raise InvalidError(f"{path}: {error}") from None


def _check_repeats(fields: object, depth: int = 2) -> None:
    """Look at a type's fields, and at its synonyms."""
    if isinstance(fields, _Map) and depth:
        for key, count in Counter(key for key, _ in fields.entries).items():
            if count > 1:
                raise InvalidError(f"{key!r:.80} is given twice in one map")
            _check_repeats(fields[key], depth - 1)
