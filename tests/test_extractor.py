"""The shipped adapters on their real bases, in this process."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings

from tests.support import SAMPLES, assert_well_formed, labelled, texts
from wraner import DeadlineError, InvalidError, NotFoundError, limits
from wraner.evaluation.scores import Scorer
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types

ORDER = "Where is order A-77310? I live in Leeds."
ENTITIES = {"order number": ["A-77310"], "city": ["Leeds"]}


@pytest.mark.parametrize("engine", ["auto", "tagger", "llm"])
@pytest.mark.parametrize("domain", ["retail", "telecom"])
def test_each_engine_knows_the_samples(extractor, domain, engine):
    scorer = Scorer()
    for text, gold in read_examples(SAMPLES / domain / "test.jsonl")[:12]:
        scorer.add(gold, extractor.extract(domain, text, engine=engine).spans)
    assert scorer.micro().f1 > 0.7


@pytest.mark.parametrize(
    "markup",
    [
        "Cancel order [A-55120](order number). Yes, order [A-55120](order number).",
        "😡👩‍👩‍👧 This is [Zoe\u0308 Hart](person).\r\n\0Where is order [A-55120](order number)?",
        "你好，my order is [A-55120](order number)。",
        "This is [Priya Nair](person)'s order, [A-55120](order number).",
        "thanks, bye",
        "",
        " \n\t",
    ],
)
def test_offsets_are_exact(extractor, markup):
    text, gold = labelled(markup)
    assert [(s.start, s.end, s.type) for s in extractor.extract("retail", text).spans] == list(gold)


def test_a_long_text_is_read_to_its_end(extractor):
    text = "Thanks for waiting, I am still looking into that for you.\n" * 30 + ORDER
    spans = extractor.extract("retail", text).spans
    assert [(span.start, span.text) for span in spans] == [
        (text.index(name), name) for name in ("A-77310", "Leeds")
    ]


@settings(max_examples=25)
@given(texts)
def test_any_text_gives_a_well_formed_result(extractor, text):
    types = read_types(SAMPLES / "retail/types.yaml")
    assert_well_formed(extractor.extract("retail", text), text, types)


def test_definitions_alone_make_a_domain_and_a_push_takes_over(extractor):
    text = "Maria Lopez flew to Madrid."
    assert extractor.push("travel", {"City": "A city or town."}) == 1
    first = extractor.extract("travel", text)
    extractor.push("travel", {"person": "A person's name."}, append=True)
    second = extractor.extract("travel", text)
    assert (first.version, first.entities["City"][-1]) == (1, "Madrid")
    assert (second.version, second.entities) == (2, {"person": ["Maria Lopez"], "City": ["Madrid"]})


@pytest.mark.parametrize("engine", ["tagger", "llm"])
def test_a_result_does_not_depend_on_its_neighbours(extractor, engine):
    def answer(job):
        return extractor.extract(*job, engine=engine)

    jobs = [(domain, text) for text in (ORDER, "2 GB for £5") for domain in ("retail", "telecom")]
    alone = list(map(answer, jobs))
    assert list(ThreadPoolExecutor(8).map(answer, jobs * 2)) == alone * 2


def test_options_narrow_a_result(extractor):
    result = extractor.extract("retail", ORDER)
    assert result.entities == ENTITIES
    assert extractor.extract("retail", ORDER, types=["CITY"]).entities == {"city": ["Leeds"]}
    best = max(result.spans, key=lambda span: span.score)
    assert extractor.extract("retail", ORDER, min_score=best.score).spans == (best,)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("a\ud800", {}, "not valid UTF-8"),
        (None, {}, "must be a string"),
        ("x" * (limits.TEXT_CHARS + 1), {}, "the limit is 100,000"),
        ("a", {"engine": "fast"}, "option engine"),
        ("a", {"types": "city"}, "option types"),
        ("a", {"types": ["citi"]}, "nearest is 'city'"),
        ("a", {"min_score": float("nan")}, "option min_score"),
        ("a", {"colour": 1}, "unknown option"),
    ],
    ids=range(8),
)
def test_bad_input_is_named(extractor, text, options, cause):
    with pytest.raises(InvalidError, match=cause):
        extractor.extract("retail", text, **options)


def test_other_failures_have_their_own_types(extractor):
    with pytest.raises(NotFoundError):
        extractor.extract("absent", "a")
    with pytest.raises(DeadlineError):
        extractor.extract("retail", ORDER, timeout_s=1e-9)
    with pytest.raises(InvalidError, match="list of texts"):
        extractor.extract_many("retail", ORDER)
    with pytest.raises(InvalidError, match=r"example 0: .* outside its text"):
        extractor.push("x", examples=[labelled("[ab](x)")._replace(text="a").to_json()])
