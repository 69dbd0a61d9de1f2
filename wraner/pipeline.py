"""From a text to its entities: retrieve examples, ask the LLM, map its answer to spans."""

from wraner import limits
from wraner.deadline import Deadline
from wraner.domains.checks import defined_names
from wraner.domains.prepared import PreparedDomain
from wraner.llm.align import align
from wraner.llm.backend import Llm
from wraner.options import Options
from wraner.results import Result, Span
from wraner.text.passages import join_windows, query_windows
from wraner.text.words import split_words


def extract(
    domain: PreparedDomain, llm: Llm, text: str, options: Options, deadline: Deadline
) -> Result:
    words = split_words(limits.check_text(text))
    wanted = set(defined_names(options.get("types", domain.types), domain.types).values())
    windows = query_windows(text, words)
    found = []
    for window in windows:
        deadline.check()
        question = domain.question([words[at].piece for at in window])
        found.append(align(question.pieces, llm.answer(question), question.draft))
    spans = []
    for first, after, type_name, exact_score in join_windows(windows, found):
        start, end, score = words[first].start, words[after - 1].end, round(exact_score, 4)
        if type_name in wanted and score >= options.get("min_score", 0):
            spans.append(Span(start, end, text[start:end], type_name, score))
    return Result(tuple(spans), domain.name, domain.version, "llm")
