"""Text files, and the JSON in them."""

import gzip
import json
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from wraner.errors import InvalidError

# Room for the longest text, escaped, with every word labelled.
_LINE_CHARS = 5_000_000
# JSON allows these in a string, but some readers end a line at them.
_ESCAPED_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8, gzipped if the name says so; ``-`` is standard input. Failures name the file."""
    source = sys.stdin.fileno() if str(path) == "-" else path
    try:
        if path.suffix.lower() == ".gz":
            stream: TextIO = gzip.open(path, "rt", encoding="utf-8-sig")  # noqa: SIM115
        else:
            stream = open(source, encoding="utf-8-sig", closefd=source is path)  # noqa: SIM115
        with stream:
            yield stream
    except UnicodeDecodeError as error:
        raise InvalidError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidError(f"cannot read {path}: {cause}") from error


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line without its line break, after its place, such as ``a.jsonl:3``."""
    with open_text(path) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(_LINE_CHARS + 1), ""), 1):
            if len(line) > _LINE_CHARS:
                raise InvalidError(
                    f"{path}:{number}: a line has at most {_LINE_CHARS:,} characters"
                )
            yield f"{path}:{number}", line.removesuffix("\n")


def read_whole(path: Path) -> str:
    with open_text(path) as stream:
        text = stream.read(_LINE_CHARS + 1)
    if len(text) > _LINE_CHARS:
        raise InvalidError(f"{path} has more than {_LINE_CHARS:,} characters, the limit")
    return text


def format_suffix(path: Path) -> str:
    """``.json`` for ``Types.JSON.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def parse_json(text: str, **options: Any) -> Any:
    """The value, or the `InvalidError` to raise for it."""
    try:
        return json.loads(text, **options)
    except (ValueError, RecursionError) as error:
        return InvalidError(f"not valid JSON ({error})")


def lower_keys(record: object) -> dict[str, Any]:
    """A record's fields by lower-case name; none if it is no map."""
    fields = record.items() if isinstance(record, Mapping) else ()
    return {str(key).strip().lower(): value for key, value in fields}


def json_line(data: object) -> str:
    return json.dumps(data, ensure_ascii=False).translate(_ESCAPED_LINE_BREAKS)
