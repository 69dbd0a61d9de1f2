"""Type definitions: a JSON or YAML map of name to definition."""

from pathlib import Path
from typing import Any

import yaml

from wraner.domains.checks import parse_types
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


def read_types(path: Path) -> dict[str, str]:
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
        return parse_types(types.entries)
    except (yaml.YAMLError, TypeError, RecursionError) as error:
        raise InvalidError(f"{path}: not valid YAML ({error})") from None
    except InvalidError as error:
        raise InvalidError(f"{path}: {error}") from None
