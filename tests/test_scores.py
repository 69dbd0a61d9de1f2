from tests.support import labelled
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
