"""From a text to its spans: tag each window, ask the LLM where wanted, then apply the patterns."""

from collections.abc import Sequence

from wraner.deadline import Deadline
from wraner.domains.prepared import PreparedDomain
from wraner.inquiry import Inquiry, shown_score
from wraner.llm.align import align
from wraner.llm.backend import Llm
from wraner.options import Options
from wraner.reconcile import with_patterns
from wraner.referee import Reading
from wraner.results import Result, Span
from wraner.text.passages import Mention, join_windows, query_windows


def extract(
    domain: PreparedDomain, llm: Llm, text: str, options: Options, deadline: Deadline
) -> Result:
    inquiry = Inquiry(domain, text, options, deadline)
    windows = query_windows(text, inquiry.words)
    found: list[Sequence[Mention]] = []
    doubtful = {}
    for window in windows:
        reading = inquiry.read(inquiry.words[window.start : window.stop], inquiry.hints(window))
        if inquiry.wants_llm(reading):
            doubtful[len(found)] = reading
        found.append(reading.tagging.mentions)
    # The tagger has seen the whole text by now, so it can answer whenever the time is up.
    for at, reading in doubtful.items():
        found[at] = _with_llm(inquiry, llm, reading)
    mentions = with_patterns(join_windows(windows, found), inquiry.matches, inquiry.expected)
    return inquiry.result([_span(inquiry, m) for m in mentions if inquiry.keeps(m)])


def _with_llm(inquiry: Inquiry, llm: Llm, reading: Reading) -> Sequence[Mention]:
    question = inquiry.question(reading)
    pairs = inquiry.consult(lambda: llm.answer(question))
    if pairs is None:
        return reading.tagging.mentions
    mentions = align(question.pieces, pairs, question.draft)
    return (
        mentions if inquiry.engine == "llm" else inquiry.domain.referee.combine(reading, mentions)
    )


def _span(inquiry: Inquiry, mention: Mention) -> Span:
    first, after, type_name, _ = mention
    start, end = inquiry.words[first].start, inquiry.words[after - 1].end
    knowledge = inquiry.domain.knowledge
    identity = knowledge.identify(inquiry.matches, first, after, type_name, inquiry.words)
    return Span(start, end, inquiry.text[start:end], type_name, shown_score(mention), *identity)
