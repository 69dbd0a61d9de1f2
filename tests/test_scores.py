import pytest

from tests.support import labelled
from wraner.evaluation.name_scores import NameScorer, TypedName
from wraner.evaluation.scores import Scorer


def test_a_span_is_right_only_if_start_end_and_type_are():
    scorer = Scorer()
    gold = labelled("[Ann Lee](person) of [Leeds](city) and [York](city) or [Hull](city) x")
    found = labelled("[Ann](person) Lee of [Leeds](city) and [York](person) or Hull x")
    scorer.add(gold.entities, found.entities)
    micro = scorer.micro()
    assert (micro.precision, micro.recall, micro.f1) == (1 / 3, 1 / 4, 2 / 7)
    assert scorer.by_type() == {"city": (1, 1, 3), "person": (0, 2, 1)}
    assert Scorer().micro().f1 == 0


@pytest.mark.parametrize(
    ("scheme", "micro", "over_texts", "over_types"),
    [
        ("strict", (2, 6, 5), (2 / 9 + 1) / 2, (0 + 4 / 6) / 2),
        ("partial", (3.5, 6, 4), (5 / 8 + 1) / 2, 7 / 10),
        ("type", (3, 6, 5), (4 / 9 + 1) / 2, (2 / 5 + 4 / 6) / 2),
    ],
)
def test_name_sets_are_scored_by_each_scheme(scheme, micro, over_texts, over_types):
    def names(**by_type):
        return [TypedName(text, name) for name, texts in by_type.items() for text in texts]

    scorer = NameScorer(scheme)
    scorer.add(
        names(person=["Ann Lee", "York"], city=["York", "Hull", "Hull"]),
        names(person=["ann", "Lee", "Hull"], city=["York", "Bath"]),
    )
    scorer.add(names(city=["Leeds"]), names(city=["Leeds"]))
    scorer.add([], [])
    assert scorer.micro() == micro
    assert scorer.macro_over_texts() == pytest.approx(over_texts)
    assert scorer.macro_over_types() == pytest.approx(over_types)
