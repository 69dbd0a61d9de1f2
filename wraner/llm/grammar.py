"""The answers that a model may give to one question, token by token.

An answer is a JSON list of pairs. Each pair holds a run of whole words from the query, after
the run of the pair before, and one of the domain's types. So every answer parses, ends, and
holds nothing from an example.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from wraner.llm import prompt
from wraner.text.passages import Mention
from wraner.text.tokens import PieceTokenizer, Tokens


class Part(Enum):
    OPENING = auto()
    WORD = auto()
    BETWEEN = auto()
    TYPE = auto()
    CLOSING = auto()


class Reading(NamedTuple):
    """One way to understand the tokens so far: `rest` finishes the current `part`.

    `done` holds the finished pairs, and `start`, `end` and `type` what is known of the next.
    """

    part: Part
    rest: Tokens
    done: tuple[Mention, ...] = ()
    start: int = 0
    end: int = 0
    type: str = ""


class Grammar:
    def __init__(self, tokenizer: PieceTokenizer, pieces: Sequence[str], types: Iterable[str]):
        encode = tokenizer.encode
        self._words = [encode(piece) for piece in pieces]
        self._types = {name: encode(prompt.type_piece(name)) for name in types}
        self._between = encode(prompt.BETWEEN)
        self._another = encode(prompt.CLOSE_PAIR) + encode(prompt.OPEN_PAIR)
        self._no_other = encode(prompt.CLOSE_LAST_PAIR)
        opening = encode(prompt.OPEN_LIST)
        self.readings = [Reading(Part.CLOSING, opening + encode(prompt.CLOSE_EMPTY_LIST))]
        if pieces:
            self.readings.append(Reading(Part.OPENING, opening + encode(prompt.OPEN_PAIR)))
        self.tokens: list[int] = []
        self.mentions: tuple[Mention, ...] | None = None
        # For each finished pair, how many tokens had been written when its type ended.
        self.pair_ends: list[int] = []

    def allowed(self) -> list[int]:
        """The tokens that may come next: none once the answer is whole."""
        return sorted({reading.rest[0] for reading in self.readings})

    def advance(self, token: int) -> None:
        self.tokens.append(token)
        live = [r._replace(rest=r.rest[1:]) for r in self.readings if r.rest[0] == token]
        # Repeated words give several readings. The first leaves most room for later pairs.
        if live[0].part is Part.BETWEEN and all(r.part is Part.BETWEEN for r in live):
            live = live[:1]
        self.readings = [after for reading in live for after in self._unfold(reading)]

    def _unfold(self, reading: Reading) -> Iterator[Reading]:
        """The reading itself, or if its part is finished, each way to go on."""
        part, rest, done, start, end, type_name = reading
        if rest:
            yield reading
        elif part is Part.OPENING:
            for at in range(end, len(self._words)):
                yield from self._unfold(Reading(Part.WORD, self._words[at], done, at, at + 1))
        elif part is Part.WORD:
            yield Reading(Part.BETWEEN, self._between, done, start, end)
            if end < len(self._words):
                yield from self._unfold(Reading(Part.WORD, self._words[end], done, start, end + 1))
        elif part is Part.BETWEEN:
            for name, tokens in self._types.items():
                yield Reading(Part.TYPE, tokens, done, start, end, name)
        elif part is Part.TYPE:
            self.pair_ends[len(done) :] = [len(self.tokens)]
            done = (*done, Mention(start, end, type_name))
            yield Reading(Part.CLOSING, self._no_other, done)
            if end < len(self._words):
                yield Reading(Part.OPENING, self._another, done, end=end)
        elif self.mentions is None:
            self.mentions = done
