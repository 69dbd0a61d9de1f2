import pytest

from tests.support import SAMPLES
from wraner import WranerError, pipeline, referee
from wraner.deadline import Deadline
from wraner.domains.model import Domain
from wraner.domains.prepared import PreparedDomain
from wraner.evaluation.scores import Scorer
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types
from wraner.llm.backend import Pair
from wraner.models.loading import load_encoder
from wraner.settings import Settings
from wraner.text.passages import example_passages

TYPES = dict(read_types(SAMPLES / "retail/types.yaml"))
EXAMPLES = read_examples(SAMPLES / "retail/examples.jsonl")
TEST = read_examples(SAMPLES / "retail/test.jsonl")[:40]
GOLD = {p.pieces: p.mentions for e in [*EXAMPLES, *TEST] for p in example_passages(e)}


class Oracle:
    """An LLM that is always right, or with `wrong` one that names each text's first word."""

    def __init__(self, wrong=False):
        self.wrong, self.questions = wrong, []

    def answer(self, question):
        self.questions.append(question)
        pieces = tuple(question.pieces)
        if self.wrong:
            return [Pair(pieces[0], "city", 0.9)]
        return [Pair("".join(pieces[m.start : m.end]), m.type, 0.9) for m in GOLD[pieces]]


@pytest.fixture(scope="module")
def weak_encoder(tiny):
    """With it, the tagger leaves an LLM plenty to mend."""
    return load_encoder(Settings.load(encoder=str(tiny.encoder), cache=tiny.cache))


def prepared(encoder, examples=EXAMPLES):
    return PreparedDomain(Domain("shop", 1, TYPES, tuple(examples)), encoder, Settings.load())


def share_and_f1(domain, llm):
    scorer, consulted = Scorer(), 0
    for text, gold in TEST:
        result = pipeline.extract(domain, llm, text, {}, Deadline())
        scorer.add(gold, result.spans)
        consulted += result.engine == "tagger+llm"
    return consulted / len(TEST), scorer.micro().f1


def test_a_strong_llm_is_used_on_most_texts_and_a_weak_one_on_none(weak_encoder):
    outcomes = []
    for llm in (Oracle(), Oracle(wrong=True)):
        domain = prepared(weak_encoder)
        domain.referee.study(llm.answer).join()
        outcomes.append(share_and_f1(domain, llm))
    (strong_share, strong_f1), (weak_share, weak_f1) = outcomes
    assert strong_share > 0.5
    assert weak_share == 0
    assert strong_f1 > weak_f1 + 0.2


def test_an_llm_that_finds_nothing_gets_no_credit_for_dropping_spans(weak_encoder):
    domain = prepared(weak_encoder)
    domain.referee.study(lambda _: []).join()
    assert share_and_f1(domain, Oracle())[0] == 0


def test_a_study_runs_once_and_never_shows_an_example_its_own_answer(weak_encoder):
    domain, llm = prepared(weak_encoder), Oracle()
    for _ in range(2):
        domain.referee.study(llm.answer).join()
    asked = [tuple(question.pieces) for question in llm.questions]
    assert len(asked) == len(set(asked)) > 20
    for question in llm.questions:
        assert question.examples
        assert tuple(question.pieces) not in [example.pieces for example in question.examples]


def test_a_study_that_failed_is_tried_again(weak_encoder, monkeypatch):
    def broken(_):
        raise WranerError("out of order")

    monkeypatch.setattr(referee, "_RETRY_S", 1e-9)
    domain, llm = prepared(weak_encoder), Oracle()
    domain.referee.study(broken).join()
    assert share_and_f1(domain, llm)[0] == 0
    domain.referee.study(llm.answer).join()
    assert share_and_f1(domain, llm)[0] > 0.5


def test_the_llm_answers_where_an_untuned_encoder_has_no_examples(weak_encoder):
    assert share_and_f1(prepared(weak_encoder, []), Oracle()) == (1, 1)
