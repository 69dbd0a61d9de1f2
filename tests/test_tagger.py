import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.support import SAMPLES, labelled, pieces_of
from wraner import Extractor
from wraner.evaluation.scores import Scorer
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types
from wraner.tagger import selection
from wraner.tagger.calibration import Calibration
from wraner.tagger.lattice import Lattice
from wraner.tagger.tags import word_places
from wraner.text.passages import Mention, Passage

RETAIL = read_types(SAMPLES / "retail/types.yaml")
EXAMPLES = read_examples(SAMPLES / "retail/examples.jsonl")
TEST = read_examples(SAMPLES / "retail/test.jsonl")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with Extractor(store=tmp_path_factory.mktemp("tagger") / "store.db") as extractor:
        yield extractor


def push(extractor, name, types, examples=(), **more):
    extractor.push(name, types, [example.to_json() for example in examples], **more)


def entities(extractor, name, text, **options):
    return extractor.extract(name, text, engine="tagger", **options).entities


def f1(extractor, name, change=str):
    scorer = Scorer()
    for text, gold in TEST[:60]:
        scorer.add(gold, extractor.extract(name, change(text), engine="tagger").spans)
    return scorer.micro().f1


def cuttings(count, types, start=0):
    """Every set of spans that do not overlap."""
    if start == count:
        yield ()
        return
    yield from cuttings(count, types, start + 1)
    for end in range(start + 1, count + 1):
        for rest in cuttings(count, types, end):
            yield from (((start, end, number), *rest) for number in range(types))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_lattice_agrees_with_a_sum_over_every_cutting(count):
    logits = 3 * np.random.default_rng(count).standard_normal((count, 2, 4), np.float32)
    weights, total = Counter(), 0
    for spans in cuttings(count, 2):
        parts = (logits[range(a, b), number, word_places(b - a)].sum() for a, b, number in spans)
        total += (weight := math.exp(sum(parts)))
        weights.update(dict.fromkeys(spans, weight))
    lattice = Lattice(logits)
    for (start, end, number), weight in weights.items():
        odds = np.exp(lattice.type_scores(start, end))
        ours = lattice.extents[start, end] * odds[number] / odds.sum()
        assert ours == pytest.approx(weight / total, rel=1e-4)


def test_extreme_logits_give_probabilities():
    logits = 200 * np.random.default_rng(0).standard_normal((96, 30, 4), np.float32)
    extents = Lattice(logits).extents
    assert np.all((extents >= 0) & (extents <= 1.0001))


def test_calibration_learns_that_a_model_is_too_sure():
    rng = np.random.default_rng(0)
    claimed = rng.normal(0, 4, 3000)
    right = rng.random(3000) < 1 / (1 + np.exp(-claimed / 2))
    fitted = Calibration((1,), (1,)).refitted([(sign,) for sign in claimed], list(right))
    assert fitted.weights[0] == pytest.approx(0.5, abs=0.06)


def test_definitions_carry_a_domain_and_examples_improve_it(own):
    push(own, "defined", dict(RETAIL))
    push(own, "taught", dict(RETAIL), EXAMPLES)
    assert 0.4 < f1(own, "defined") < f1(own, "taught") - 0.05
    assert f1(own, "taught", str.lower) > f1(own, "taught") - 0.08


def test_a_type_with_no_examples_is_found_beside_those_that_have_some(own):
    push(own, "wider", dict(RETAIL) | {"country": "A nation, such as France."}, EXAMPLES)
    assert entities(own, "wider", "Do you deliver to Portugal?") == {"country": ["Portugal"]}


def test_one_example_is_enough_to_push(own):
    push(own, "tiny", {"city": "A city or town."}, [labelled("Ship to [Leeds](city)")])
    assert entities(own, "tiny", "Ship to Bristol") == {"city": ["Bristol"]}


def test_the_order_and_case_of_types_and_the_other_texts_change_nothing(own):
    push(own, "plain", dict(RETAIL), EXAMPLES[:20])
    push(own, "turned", {name.upper(): RETAIL[name] for name in reversed(RETAIL)}, EXAMPLES[:20])
    texts = [text for text, _ in TEST[:12]]

    def spans(result):
        return [(s.start, s.end, s.type.lower(), s.score) for s in result.spans]

    together = own.extract_many("plain", texts, engine="tagger")
    alone = ThreadPoolExecutor(4).map(lambda t: own.extract("turned", t, engine="tagger"), texts)
    assert list(map(spans, together)) == list(map(spans, alone))


def test_a_catalogue_helps_though_no_example_has_an_entry(own):
    types = {"film": "The title of a film.", "city": "A city or town."}
    lines = ["is [alien](film) on in [york](city)", "two seats for [the matrix](film)", "thanks"]
    examples = list(map(labelled, lines))
    push(own, "bare", types, examples)
    push(own, "listed", types, examples, catalogues={"film": ["Nobody Is Home Tonight"]})
    text = "what about nobody is home tonight"
    assert entities(own, "listed", text) == {"film": ["nobody is home tonight"]}
    assert entities(own, "bare", text) != entities(own, "listed", text)


def test_a_match_is_evidence_and_no_order(own):
    types = {"brand": "A maker of electronics.", "food": "Something to eat or drink."}
    lines = [
        "my [samsung](brand) phone broke",
        "is the [sony](brand) tv in stock",
        "i will have a [banana](food) and a [coffee](food)",
        "add one [pear](food) to my lunch",
    ]
    push(own, "fruit", types, map(labelled, lines), catalogues={"brand": ["Apple", "Sony"]})
    assert "brand" not in entities(own, "fruit", "i will have an apple and a sandwich for lunch")
    assert entities(own, "fruit", "my apple laptop broke") == {"brand": ["apple"]}


def test_an_expected_type_is_favoured_and_hides_no_other(own):
    types = {"order": "An order number.", "postcode": "A postal code.", "city": "A city."}
    lines = ["order [58213](order)", "zip [90210](postcode)", "I live in [Leeds](city)"]
    push(own, "asked", types, map(labelled, lines))
    for name in ("order", "postcode"):
        assert entities(own, "asked", "48213", expect=name) == {name: ["48213"]}
    assert entities(own, "asked", "I live in York", expect="order") == {"city": ["York"]}
    assert entities(own, "asked", "no, thank you", expect="order") == {}


def test_an_encoder_without_an_adapter_learns_from_examples(tiny, store):
    with Extractor(encoder=str(tiny.encoder), cache=tiny.cache) as plain:
        push(plain, "shop", dict(RETAIL), EXAMPLES)
        scorer = Scorer()
        for text, gold in EXAMPLES:
            scorer.add(gold, plain.extract("shop", text, engine="tagger").spans)
    assert scorer.micro().f1 > 0.5


def test_a_large_domain_is_sampled_without_losing_a_rare_type():
    words = tuple(pieces_of("one two three four five six seven eight nine ten"))
    passages = [Passage(words, (Mention(0, 1, "common"),))] * 9000
    rare = random.Random(0).sample(range(9000), 5)
    for at in rare:
        passages[at] = Passage(words, (Mention(0, 1, "rare"),))
    chosen = selection.to_learn_from(passages, ["common", "rare"])
    assert set(rare) <= set(chosen)
    assert len(chosen) == 3000
    assert selection.to_learn_from(passages[:7], ["common"]) == list(range(7))
