"""From a text to its entities: retrieve examples, ask the LLM, map its answer to spans."""

import time
from collections.abc import Sequence

from wraner import limits
from wraner.domains.checks import defined_names
from wraner.domains.prepared import PreparedDomain, PreparedDomains
from wraner.errors import DeadlineError
from wraner.llm.align import align
from wraner.llm.backend import Llm
from wraner.options import Options
from wraner.results import Result, Span
from wraner.text.passages import Mention, join_windows, query_windows
from wraner.text.words import split_words


def extract(
    domains: PreparedDomains,
    llm: Llm,
    name: str,
    text: str,
    options: Options,
    deadline: float | None = None,
) -> Result:
    """`deadline` is a reading of `time.monotonic`. It bounds the wait for a new version."""
    limits.check_text(text)
    try:
        domain = domains.latest(name).result(deadline and deadline - time.monotonic())
    except TimeoutError:
        raise DeadlineError(f"the examples of {name!r} are still being indexed") from None
    wanted = set(defined_names(options.get("types", domain.types), domain.types).values())
    words = split_words(text)
    pieces = [word.piece for word in words]
    windows = query_windows(text, words)
    found = [_mentions(domain, llm, pieces[window.start : window.stop]) for window in windows]
    spans = []
    for first, after, type_name, exact_score in join_windows(windows, found):
        start, end, score = words[first].start, words[after - 1].end, round(exact_score, 4)
        if type_name in wanted and score >= options.get("min_score", 0):
            spans.append(Span(start, end, text[start:end], type_name, score))
    return Result(tuple(spans), domain.name, domain.version, "llm")


def _mentions(domain: PreparedDomain, llm: Llm, pieces: Sequence[str]) -> list[Mention]:
    question = domain.question(pieces)
    return align(pieces, llm.answer(question), question.draft)
