"""One text on its way through the engines: the steps that every task is made of."""

import logging
from collections.abc import Callable, Sequence

from wraner import limits
from wraner.deadline import Deadline
from wraner.domains.checks import defined_names
from wraner.domains.prepared import PreparedDomain
from wraner.errors import DeadlineError, InvalidError, OverloadedError, named
from wraner.explain import Trace
from wraner.hints import CONTEXT_WORDS, Hints
from wraner.knowledge.match import Match
from wraner.llm.backend import Pair, Question
from wraner.options import Engine, Options, as_list, chosen_task
from wraner.referee import Reading
from wraner.results import AnsweredBy, Fallback, Name, Result, Span
from wraner.text.passages import Mention
from wraner.text.words import Word, split_words

log = logging.getLogger(__name__)


def chosen_engine(domain: PreparedDomain, options: Options) -> Engine:
    if chosen_task(options) != "classify_open":
        return options.get("engine") or domain.pins.engine or "auto"
    if options.get("engine") == "tagger":
        raise InvalidError("the task classify_open needs the LLM, so its engine cannot be tagger")
    return "llm"


class Inquiry:
    def __init__(
        self, domain: PreparedDomain, text: str, options: Options, deadline: Deadline
    ) -> None:
        self.domain, self.text = domain, limits.check_text(text)
        self._options, self._deadline = options, deadline
        self._trace = Trace()
        self.engine = chosen_engine(domain, options)
        self._wanted = self._types_named(options.get("types", ()))
        self.expected = self._types_named(as_list(options.get("expect", ())))
        turns = split_words("\n".join(as_list(options.get("context", ()))))
        self._context = tuple(word.piece for word in turns[-CONTEXT_WORDS:])
        self.words = split_words(text)
        self.matches = self.match(text, self.words)
        self._consulted = False
        self._fallback: Fallback | None = None

    def match(self, text: str, words: Sequence[Word]) -> list[Match]:
        with self._trace.stage("matches"):
            return self.domain.knowledge.matches(text, words)

    def hints(self, window: range) -> Hints:
        """For these words of the text."""
        inside = (
            match._replace(start=match.start - window.start, end=match.end - window.start)
            for match in self.matches
            if window.start <= match.start and match.end <= window.stop
        )
        return Hints(self._context, self.expected, tuple(inside))

    def read(self, words: Sequence[Word], hints: Hints) -> Reading:
        self._deadline.check()
        with self._trace.stage("encoder"):
            reading = self.domain.read([word.piece for word in words], hints)
        with self._trace.stage("tagger"):
            _ = reading.tagging  # It is lazy, and would count as the next stage's time.
        if self._options.get("explain"):
            self._trace.examples += self.question(reading).examples
        return reading

    def question(self, reading: Reading) -> Question:
        with self._trace.stage("retrieval"):
            return reading.question()

    def wants_llm(self, reading: Reading) -> bool:
        if self.engine == "auto":
            return self.domain.referee.wants_llm(reading)
        return self.engine == "llm"

    def consult(self, ask: Callable[[], list[Pair]]) -> list[Pair] | None:
        """The LLM's answer, or None from the moment that `auto` has to do without it."""
        if self._fallback:
            return None
        try:
            with self._trace.stage("llm"):
                pairs = ask()
        except Exception as error:
            if self.engine == "llm":
                raise
            self._fallback = _reason(error)
            return None
        self._consulted = True
        return pairs

    def keeps(self, mention: Mention) -> bool:
        rules = self.domain.rules.get(mention.type)
        least = self._options.get("min_score", rules.min_score if rules else None)
        wanted = not self._wanted or mention.type in self._wanted
        return wanted and shown_score(mention) >= (least or 0)

    def result(self, spans: Sequence[Span], names: Sequence[Name] | None = None) -> Result:
        auto: AnsweredBy = "tagger+llm" if self._consulted else "tagger"
        explain = self._options.get("explain")
        return Result(
            tuple(spans),
            self.domain.name,
            self.domain.version,
            auto if self.engine == "auto" else self.engine,
            self._fallback,
            None if names is None else tuple(names),
            self._trace.explanation(self.text, self.words, self.matches) if explain else None,
        )

    def _types_named(self, names: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted(set(defined_names(names, self.domain.types).values())))


def shown_score(mention: Mention) -> float:
    return round(float(mention.score), 4)


def _reason(error: Exception) -> Fallback:
    if isinstance(error, DeadlineError):
        return "budget"
    if isinstance(error, OverloadedError):
        return "overloaded"
    log.warning("The tagger answers alone, since the LLM failed: %s", named(error))
    return "llm_failed"
