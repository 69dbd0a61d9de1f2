"""What an extraction returns, through every interface."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from wraner.errors import WranerError
from wraner.formats.files import json_line


@dataclass(frozen=True)
class Span:
    """One mention. Offsets count code points of the text as sent, end exclusive."""

    start: int
    end: int
    text: str
    type: str
    score: float


@dataclass(frozen=True)
class Result:
    """`spans` are in text order and never overlap."""

    spans: tuple[Span, ...]
    domain: str
    version: int
    engine: str

    @property
    def entities(self) -> dict[str, list[str]]:
        """Each type's unique names, in order of first mention."""
        names: dict[str, dict[str, None]] = {}
        for span in self.spans:
            names.setdefault(span.type, {})[span.text] = None
        return {type_name: list(unique) for type_name, unique in names.items()}

    def to_json(self) -> dict[str, Any]:
        spans = [asdict(span) for span in self.spans]
        return {"entities": self.entities, **vars(self), "spans": spans}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Result":
        """Keys that a newer server adds are left out."""
        spans = tuple(
            Span(**{key: span[key] for key in Span.__annotations__}) for span in data["spans"]
        )
        return cls(spans, data["domain"], data["version"], data["engine"])


Outcome = Result | WranerError


def settle(outcomes: Iterable[Outcome], return_errors: bool) -> list[Any]:
    """The outcomes as a list. Unless `return_errors`, the first error is raised."""
    settled = []
    for index, outcome in enumerate(outcomes):
        if isinstance(outcome, WranerError) and not return_errors:
            if index:
                outcome.add_note(f"This is about the text at index {index}.")
            raise outcome
        settled.append(outcome)
    return settled


def outcome_line(outcome: Outcome) -> str:
    """One line of JSON: the result, or ``{"error": "code: message"}``."""
    data = outcome.to_json() if isinstance(outcome, Result) else {"error": outcome.coded()}
    return json_line(data)
