"""What a domain owner provides: the only stored truth. Everything else is derived from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class LabelledSpan(NamedTuple):
    """`start` and `end` count code points, end exclusive."""

    start: int
    end: int
    type: str


class Example(NamedTuple):
    """A text and all of its entities, in text order and without overlaps."""

    text: str
    entities: tuple[LabelledSpan, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {"text": self.text, "entities": [span._asdict() for span in self.entities]}


@dataclass(frozen=True)
class Domain:
    """One immutable version of a domain. `types` maps each type's name to its definition."""

    name: str
    version: int
    types: Mapping[str, str]
    examples: tuple[Example, ...]
