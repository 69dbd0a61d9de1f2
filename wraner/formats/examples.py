"""Labelled examples as JSON Lines: ``{"text": ..., "entities": [{"start", "end", "type"}]}``."""

from pathlib import Path

from wraner.domains.checks import parse_examples
from wraner.domains.model import Example
from wraner.errors import InvalidError
from wraner.formats.files import numbered_lines, parse_json


def read_examples(path: Path) -> list[Example]:
    lines = ((place, line) for place, line in numbered_lines(path) if line.strip())
    examples = parse_examples((place, parse_json(line)) for place, line in lines)
    if not examples:
        raise InvalidError(f"{path} holds no examples")
    return examples
