"""Texts to extract from: plain lines, or JSON Lines with a ``text`` key and hints of their own."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wraner.errors import InvalidError
from wraner.formats.files import format_suffix, lower_keys, numbered_lines, parse_json
from wraner.options import Options, check_options

# Any other key is the file's own business.
_OWN_OPTIONS = "expect", "context", "names"
_HINT = "JSON Lines has one whole record a line, and no array around them"


class Line(NamedTuple):
    text: str
    options: Options


def read_lines(path: Path) -> Iterator[Line | InvalidError]:
    """One item a line, so that results line up with the file; a bad line gives its error.

    A file is JSON Lines if its name says so, or its first line that is not blank is a record.
    """
    json_lines = True if format_suffix(path) in (".json", ".jsonl", ".ndjson") else None
    for place, line in numbered_lines(path):
        if json_lines is None and line.strip():
            json_lines = isinstance(lower_keys(parse_json(line)).get("text"), str)
        try:
            yield _record(line) if json_lines and line.strip() else Line(line, {})
        except InvalidError as error:
            yield InvalidError(f"{place}: {error}")


def _record(line: str) -> Line:
    record = parse_json(line)
    if isinstance(record, InvalidError):
        raise InvalidError(f"{record}; {_HINT}")
    fields = lower_keys(record)
    if not isinstance(fields.get("text"), str):
        raise InvalidError(f'no "text" that is a string; {_HINT}')
    return Line(fields["text"], check_options({key: fields.get(key) for key in _OWN_OPTIONS}))
