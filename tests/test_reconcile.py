from itertools import pairwise

import pytest
from hypothesis import given, strategies

from wraner.knowledge.match import Match
from wraner.reconcile import with_patterns
from wraner.text.passages import Mention

ORDER = Match(2, 5, "order", "pattern")
AS_ORDER = Mention(2, 5, "order", 1)


@pytest.mark.parametrize(
    ("model", "expected", "result"),
    [
        ([], (), [AS_ORDER]),
        ([(2, 5, "order", 0.4)], (), [AS_ORDER]),
        ([(4, 5, "quantity", 0.99)], ("quantity",), [AS_ORDER]),
        ([(0, 3, "product", 0.99), (4, 7, "product", 0.99)], (), [AS_ORDER]),
        ([(0, 2, "product", 0.5)], (), [(0, 2, "product", 0.5), AS_ORDER]),
        ([(2, 8, "address", 0.5)], ("order",), [(2, 8, "address", 0.5)]),
        ([(2, 5, "postcode", 0.8)], (), [AS_ORDER]),
        ([(2, 5, "postcode", 0.95)], (), [(2, 5, "postcode", 0.95)]),
        ([(2, 5, "postcode", 0.3)], ("postcode",), [(2, 5, "postcode", 0.3)]),
        ([(2, 5, "postcode", 0.95)], ("order",), [AS_ORDER]),
    ],
)
def test_a_pattern_and_the_model_yield_one_span(model, expected, result):
    assert with_patterns([Mention(*mention) for mention in model], [ORDER], expected) == result


def test_only_patterns_give_orders():
    evidence = [Match(0, 1, "brand", "catalog"), Match(1, 2, "size", "synonym")]
    assert with_patterns([], evidence, ()) == []


@pytest.mark.parametrize("step", [1, -1])
def test_between_two_patterns_expect_decides_and_then_the_model(step):
    matches = [ORDER, ORDER._replace(type="Zip"), Match(3, 4, "digits", "pattern")][::step]
    model = [Mention(2, 5, "Zip", 0.2)]
    assert with_patterns([], matches, ()) == [AS_ORDER]
    assert with_patterns([], matches, ["Zip"]) == [(2, 5, "Zip", 1)]
    assert with_patterns(model, matches, ()) == [(2, 5, "Zip", 1)]
    assert with_patterns(model, matches, ["order"]) == [AS_ORDER]


def test_a_span_that_cuts_one_match_shields_no_other():
    matches = [Match(0, 1, "order", "pattern"), ORDER]
    assert with_patterns([Mention(0, 3, "x")], matches, ()) == [(0, 1, "order", 1), AS_ORDER]


@given(
    strategies.sets(strategies.integers(0, 12)),
    strategies.lists(strategies.tuples(strategies.integers(0, 10), strategies.integers(1, 4))),
)
def test_spans_never_overlap_and_every_match_meets_one(cuts, runs):
    model = [Mention(*run, "x", 0.95) for run in pairwise(sorted(cuts))][::2]
    matches = [Match(start, start + length, "y", "pattern") for start, length in runs]
    spans = with_patterns(model, matches, ())
    assert all(first.end <= second.start for first, second in pairwise(spans))
    assert all(any(s.start < m.end and m.start < s.end for s in spans) for m in matches)
