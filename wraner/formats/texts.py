"""Texts to extract from: plain lines, or JSON Lines with a ``text`` key."""

from collections.abc import Iterator
from pathlib import Path

from wraner.errors import InvalidError
from wraner.formats.files import format_suffix, lower_keys, numbered_lines, parse_json


def read_texts(path: Path) -> Iterator[str | InvalidError]:
    """One item a line, so that results line up with the file; a bad line gives its error.

    A file is JSON Lines if its name says so, or its first line that is not blank is a record.
    """
    json_lines = True if format_suffix(path) in (".json", ".jsonl", ".ndjson") else None
    for place, line in numbered_lines(path):
        if json_lines is False or not line.strip():
            yield line
            continue
        record = parse_json(line)
        text = lower_keys(record).get("text")
        if json_lines is None:
            json_lines = isinstance(text, str)
        if not json_lines:
            yield line
        elif isinstance(text, str):
            yield text
        else:
            cause = record if isinstance(record, InvalidError) else 'no "text" that is a string'
            yield InvalidError(f"{place}: {cause}")
