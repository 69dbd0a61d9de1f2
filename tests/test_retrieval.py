import numpy as np
import pytest
import torch

from tests.support import labelled, pieces_of
from wraner.models.adapters import encoder_source
from wraner.models.torch_encoder import TorchEncoder
from wraner.retrieval.index import ExampleIndex
from wraner.text.passages import example_passages

MACBOOK = [
    "I want to buy a [table](product) from store",
    "Show me a [16-inch macbook](product)",
    "Where is order [A-1044](order)?",
    "Thanks, that is all",
]


def retrieve(encoder, examples, query, k, strategy="word", exclude=()):
    passages = [next(example_passages(labelled(example))) for example in examples]
    index = ExampleIndex(passages, (encoder.embed(p.pieces) for p in passages), strategy)
    return [examples[at] for at in index.retrieve(encoder.embed(pieces_of(query)), k, exclude)]


def test_words_find_the_macbook_where_sentences_find_the_table(encoder):
    query = "I want to buy a 16-inch macbook from store"
    assert retrieve(encoder, MACBOOK, query, 1, "word") == [MACBOOK[1]]
    assert retrieve(encoder, MACBOOK, query, 1, "sentence") == [MACBOOK[0]]


def test_examples_cover_different_words_rather_than_repeat_one(encoder):
    copies = [f"{verb} a [16-inch macbook](product)" for verb in ("Send", "Ship", "Buy", "Get")]
    examples = [*copies, "We live in [Leeds](city)", *MACBOOK[2:]]
    found = retrieve(encoder, examples, "Send a 16-inch macbook to Bristol", 2)
    assert found[0] in copies
    assert found[1] == "We live in [Leeds](city)"


def test_an_example_without_entities_can_come_first(encoder):
    assert retrieve(encoder, MACBOOK, "Thanks, that's all for now", 1) == [MACBOOK[3]]


@pytest.mark.parametrize("strategy", ["word", "sentence", "random"])
def test_each_example_comes_once_and_an_excluded_one_never(encoder, strategy):
    found = retrieve(encoder, MACBOOK, "a macbook", 9, strategy, exclude=[1])
    assert sorted(found) == sorted(set(MACBOOK) - {MACBOOK[1]})
    assert retrieve(encoder, [], "a macbook", 9, strategy) == []


def test_a_search_leaves_pytorch_its_threads(encoder):
    torch.set_num_threads(2)
    retrieve(encoder, MACBOOK, "a macbook", 1)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    assert threads == 2


def test_the_quantised_encoder_agrees_with_transformers(encoder):
    plain = TorchEncoder(*encoder_source(None, None)).requires_grad_(False)
    pieces = pieces_of("Priya's order A-77310 hasn't reached Leeds 😡")
    exact = plain.encode_many([pieces, [" Padded"] * 30])[0].numpy()
    ours, theirs = encoder.encode(pieces) - exact.mean(0), exact - exact.mean(0)
    norms = np.linalg.norm(ours, axis=2) * np.linalg.norm(theirs, axis=2)
    assert ((ours * theirs).sum(2) / norms).min() > 0.95


def test_more_tokens_than_the_encoder_takes_still_give_a_vector_a_word(encoder):
    assert len(encoder.embed(pieces_of("👩‍👩‍👧 " * 90))) == 90
