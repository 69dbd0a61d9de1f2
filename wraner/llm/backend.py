"""What the pipeline asks of an LLM, wherever that runs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from wraner.text.passages import Mention, Passage


class Question(NamedTuple):
    """`examples` are best first. `draft` is a guess that can save time, and changes no answer."""

    types: Mapping[str, str]
    examples: Sequence[Passage]
    pieces: Sequence[str]
    draft: Sequence[Mention] = ()

    @classmethod
    def from_json(cls, data: list[Any]) -> "Question":
        types, examples, pieces, draft = data
        passages = [
            Passage(tuple(words), tuple(Mention(*mention) for mention in mentions))
            for words, mentions in examples
        ]
        return cls(types, passages, pieces, [Mention(*mention) for mention in draft])


class Pair(NamedTuple):
    """One entry of an answer. `mention` is pieces of the question, joined."""

    mention: str
    type: str
    score: float


class Llm(Protocol):
    def answer(self, question: Question) -> list[Pair]:
        """The mentions in text order. Safe to call from several threads."""
