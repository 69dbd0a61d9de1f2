"""`auto`'s rule: when the LLM is consulted, and what its word is worth."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from wraner.errors import WranerError, named
from wraner.llm.align import align
from wraner.llm.backend import Pair, Question
from wraner.tagger.calibration import Calibration, log_odds
from wraner.tagger.tagging import Tagging, likeliest
from wraner.text.passages import Mention, Passage

log = logging.getLogger(__name__)

_FEW_MENTIONS = 3
_TRIALS = 48
# To be worth its time, the LLM has to mend this many errors a text.
_LEAST_GAIN = 0.15
_VOTES = Calibration((0.7, 1.8, 0.2, -0.8), (0.2, 1, 0.2, 0.5))

Ask = Callable[[Question], list[Pair]]


class Reading:
    """One passage after the encoder. Each later step runs once, and only if it is needed."""

    def __init__(self, tag: Callable[[], Tagging], question: Callable[[Tagging], Question]) -> None:
        self._tag, self._ask = tag, question
        self._tagging: Tagging | None = None
        self._question: Question | None = None

    @property
    def tagging(self) -> Tagging:
        self._tagging = self._tagging or self._tag()
        return self._tagging

    def question(self) -> Question:
        self._question = self._question or self._ask(self.tagging)
        return self._question


class Trial(NamedTuple):
    """An example, read as if the domain did not have it."""

    reading: Reading
    gold: Sequence[Mention]


class Referee:
    def __init__(self, types, passages, trials, defines) -> None:
        self._votes = _VOTES

    def wants_llm(self, reading: Reading) -> bool:
        return False

    def combine(self, reading: Reading, answer: Sequence[Mention]) -> list[Mention]:
        return list(answer)

    def study(self, ask: Ask) -> None:
        pass
