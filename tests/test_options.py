"""Conversations, filters, the owner's knowledge, `explain` and name sets, on the shipped models."""

import pytest

from tests.support import SAMPLES, assert_well_formed, labelled
from wraner import InvalidError, Result
from wraner.domains.checks import parse_example
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types
from wraner.name_sets import unique
from wraner.results import Span
from wraner.text.passages import example_passages

TYPES = read_types(SAMPLES / "retail/types.yaml")
EXAMPLES = read_examples(SAMPLES / "retail/examples.jsonl")
ORDER = "Where is order A-77310? I live in Leeds."
ENGINES = pytest.mark.parametrize("engine", ["tagger", "llm"])


def typed(result):
    return [(entity.text, entity.type) for entity in result.names or result.spans]


@pytest.mark.parametrize("expected", ["person", "city"])
def test_expect_settles_a_bare_answer(extractor, expected):
    result = extractor.extract("retail", "Jordan", expect=expected, engine="tagger")
    assert typed(result) == [("Jordan", expected)]


def test_expect_hides_no_other_type(extractor):
    result = extractor.extract("retail", ORDER, expect=["AMOUNT"], engine="tagger")
    assert result.entities == {"order number": ["A-77310"], "city": ["Leeds"]}


def test_empty_hints_are_no_hints(extractor):
    plain = extractor.extract("retail", ORDER, engine="tagger")
    assert extractor.extract("retail", ORDER, expect="", context="", engine="tagger") == plain


@ENGINES
def test_context_is_read_but_gives_no_spans(extractor, engine):
    text, turns = "I am near Rye", ["This is Priya Nair, about order A-77310.", "Where are you?"]
    result = extractor.extract("retail", text, context=turns, engine=engine)
    assert [(span.start, span.end, span.type) for span in result.spans] == [(10, 13, "city")]
    assert result != extractor.extract("retail", text, engine=engine)


def test_a_types_threshold_applies_unless_the_request_has_its_own(extractor):
    def found(**options):
        return list(extractor.extract("strict", ORDER, engine="tagger", **options).entities)

    examples = [example.to_json() for example in EXAMPLES]
    extractor.push("strict", {**TYPES, "city": {"min_score": 1}}, examples)
    assert found() == ["order number"]
    assert found(min_score=0.01) == ["order number", "city"]


@ENGINES
def test_digits_inside_an_order_number_are_no_quantity(extractor, engine):
    types = {"order": {"patterns": [r"\d{3}/\d/\d{2}"]}, "quantity": "How many items."}
    examples = [labelled(f"Send [{n}](quantity) mugs").to_json() for n in (2, 12, 40, 300)]
    extractor.push("digits", types, examples)
    text = "Send 3 mugs for 300/2/12"
    result = extractor.extract("digits", text, engine=engine)
    assert_well_formed(result, text, types)
    assert [(s.text, s.type) for s in result.spans if s.end > 16] == [("300/2/12", "order")]


@ENGINES
def test_a_pattern_and_the_model_give_one_span_with_its_value(extractor, engine):
    result = extractor.extract("retail", "Where is order a-77310?", engine=engine)
    assert result.spans == (Span(15, 22, "a-77310", "order number", 1, "A-77310"),)


def test_synonyms_and_catalogues_give_a_value_and_an_id(extractor):
    colour, product = extractor.extract("retail", "I want the gray MBP 16", engine="tagger").spans
    assert (colour.text, colour.value, colour.id) == ("gray", "grey", None)
    assert (product.text, product.id) == ("MBP 16", "P-0001")
    assert product.value.startswith("Apple MacBook Pro 16-inch")


def test_a_catalogue_is_pushed_and_removed_from_python(extractor):
    def identity():
        [name] = extractor.extract("rail", "To kings x", names=["kings x"], engine="tagger").names
        return name.value, name.id

    entries = ["York", {"name": "King's Cross", "aliases": ["Kings X"], "id": "KGX"}]
    extractor.push("rail", {"station": "A railway station."}, catalogues={"station": entries})
    assert identity() == ("King's Cross", "KGX")
    extractor.push("rail", catalogues={"station": None})
    assert identity() == (None, None)
    with pytest.raises(InvalidError, match="catalogues must be a map"):
        extractor.push("rail", catalogues=entries)


def test_explain_adds_the_evidence_and_changes_no_answer(extractor):
    result = extractor.extract("retail", ORDER, engine="tagger", explain=True)
    assert result == extractor.extract("retail", ORDER, engine="tagger")
    shown = {p for e in result.explain["examples"] for p in example_passages(parse_example(e))}
    assert len(shown) == 4
    assert shown <= {passage for example in EXAMPLES for passage in example_passages(example)}
    [match] = (match for match in result.explain["matches"] if match["source"] == "pattern")
    assert (match["start"], match["end"], match["text"]) == (15, 22, "A-77310")
    assert set(result.explain["ms"]) == {"matches", "encoder", "tagger", "retrieval", "total"}


def test_a_name_set_holds_each_name_once(extractor):
    text = "Cancel order A-77310. Yes, order A-77310. I live in Leeds."
    names = extractor.extract("retail", text, task="names", engine="tagger")
    pairs = extractor.extract("retail", text, task="typed_names", engine="tagger")
    assert typed(names) == [("A-77310", None), ("Leeds", None)]
    assert typed(pairs) == [("A-77310", "order number"), ("Leeds", "city")]
    assert list(names.to_json()) == ["names", "domain", "version", "engine"]


def test_one_name_may_have_two_types():
    labels = [("person", 0.5), ("city", 0.6), ("person", 0.9)]
    spans = tuple(Span(6 * at, 6 * at + 5, "Paris", *label) for at, label in enumerate(labels))
    result = Result(spans, "shop", 1, "tagger")
    assert [(n.type, n.score) for n in unique(result, True).names] == [labels[2], labels[1]]
    assert [(n.type, n.score) for n in unique(result, False).names] == [(None, 0.9)]


@ENGINES
def test_given_names_come_back_typed_as_given_and_in_order(extractor, engine):
    names = ["leeds", "Priya Nair", "A-77310", "leeds"]
    result = extractor.extract("retail", ORDER, names=names, engine=engine)
    assert typed(result) == list(zip(names, ["city", "person", "order number"], strict=False))


def test_a_name_is_typed_where_it_stands_in_a_long_text(extractor):
    text = "Thanks for waiting, I am still looking into that.\n" * 30 + "I live in Florence."
    result = extractor.extract("retail", text, names=["Florence"], engine="tagger")
    assert typed(result) == [("Florence", "city")]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"expect": "citi"}, "nearest is 'city'"),
        ({"context": [1]}, "option context"),
        ({"context": "x" * 40_000}, "the limit is 32,000"),
        ({"budget_ms": -1}, "option budget_ms"),
        ({"explain": "yes"}, "option explain"),
        ({"task": "classify"}, "needs the option names"),
        ({"task": "names", "names": ["a"]}, "takes no option names"),
        ({"names": [" "]}, "is blank"),
        ({"names": ["word " * 200]}, "is too long"),
        ({"task": "classify_open", "names": ["a"], "engine": "tagger"}, "needs the LLM"),
        ({"task": "classify_open", "names": ["a"], "types": ["city"]}, "takes no option types"),
    ],
)
def test_a_bad_option_is_named(extractor, options, cause):
    with pytest.raises(InvalidError, match=cause):
        extractor.extract("retail", "a", **options)
