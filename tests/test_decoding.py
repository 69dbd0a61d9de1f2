import json
import random
import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies

from tests.support import labelled, pieces_of, texts
from tests.tiny_models import byte_level_tokenizer, sentencepiece_tokenizer
from wraner import limits
from wraner.hints import Hints
from wraner.knowledge.match import Match
from wraner.llm.align import align
from wraner.llm.backend import Pair, Question
from wraner.llm.grammar import Grammar
from wraner.llm.local import LocalLlm
from wraner.llm.prompt import PromptBuilder, answer_pieces, type_piece
from wraner.text.passages import Mention, example_passages
from wraner.text.tokens import PieceTokenizer

# One name starts another, and one tries to close its string.
TYPES = {"order": "", "Order_Number": "", 'a"]]': ""}
seeds = strategies.integers(0, 10**6)


@pytest.fixture(scope="module", params=[byte_level_tokenizer, sentencepiece_tokenizer])
def tokenizers(request):
    return PieceTokenizer(request.param()), request.param()


class NoiseRuntime:
    """Its scores are noise that depends on every token held, so any slip in the cache shows."""

    start_token, context_tokens = 1, 4096

    def __init__(self, seed):
        self.seed, self.passes = seed, 0

    def begin(self, head):
        self.held = list(head)

    def extend(self, tokens, wanted):
        self.passes += 1
        self.held += tokens
        ends = range(len(self.held) - wanted + 1, len(self.held) + 1)
        return [abs(hash((self.seed, *self.held[:end]))) for end in ends]

    def drop(self, count):
        del self.held[len(self.held) - count :]

    def logits(self, state, tokens):
        return np.random.default_rng(state).standard_normal(600)[tokens]


def random_mentions(pieces, rng):
    cuts = sorted({0, len(pieces), *rng.choices(range(len(pieces) + 1), k=6)})

    return [Mention(*run, rng.choice(list(TYPES))) for run in pairwise(cuts) if rng.random() < 0.6]


def plain_decode(runtime, prompts, question):
    """One token a pass, with no forced tokens and no draft."""
    head, body = prompts.fitted(*question[:3], runtime.context_tokens)
    grammar = Grammar(prompts.tokenizer, question.pieces, question.types)
    runtime.begin(head)
    while allowed := grammar.allowed():
        [state] = runtime.extend(grammar.tokens[-1:] or body, 1)
        grammar.advance(allowed[runtime.logits(state, allowed).argmax()])
    return grammar.mentions


@given(texts, seeds)
def test_every_path_through_the_grammar_is_json_made_of_the_query(tokenizers, text, seed):
    (tokenizer, plain), pieces, rng = tokenizers, pieces_of(text), random.Random(seed)
    grammar = Grammar(tokenizer, pieces, TYPES)
    while allowed := grammar.allowed():
        grammar.advance(rng.choice(allowed))
    pairs = [["".join(pieces[m.start : m.end]), type_piece(m.type)] for m in grammar.mentions]
    assert json.loads(plain.decode(grammar.tokens), strict=False) == pairs
    assert len(grammar.pair_ends) == len(pairs)
    placed = align(pieces, [Pair(mention, name, 1) for mention, name in pairs], [])
    assert [["".join(pieces[m.start : m.end]), m.type] for m in placed] == pairs


@given(texts, seeds)
def test_the_grammar_allows_every_answer_that_training_teaches(tokenizers, text, seed):
    tokenizer, pieces = tokenizers[0], pieces_of(text)
    mentions = random_mentions(pieces, random.Random(seed))
    grammar = Grammar(tokenizer, pieces, TYPES)
    for token in tokenizer.encode_all(answer_pieces(pieces, mentions)):
        assert token in grammar.allowed()
        grammar.advance(token)
    assert not grammar.allowed()
    assert answer_pieces(pieces, grammar.mentions) == answer_pieces(pieces, mentions)


@given(texts, seeds)
def test_forced_tokens_and_drafts_change_no_answer(tokenizers, text, seed):
    pieces, runtime = pieces_of(text), NoiseRuntime(seed)
    llm = LocalLlm(runtime, tokenizers[0], guess_limit=10**4)
    question = Question(TYPES, [], pieces)
    right = plain_decode(runtime, llm.prompts, question)
    undrafted = llm.answer(question)
    assert [pair[:2] for pair in undrafted] == [
        ("".join(pieces[m.start : m.end]), m.type) for m in right
    ]
    for draft in (random_mentions(pieces, random.Random(seed)), right[:1], right[1:], right):
        runtime.passes = 0
        assert llm.answer(question._replace(draft=draft)) == undrafted
    assert runtime.passes <= 1


@given(texts, texts)
def test_no_text_can_forge_a_line_of_the_prompt(tokenizers, definition, query):
    tokenizer, plain = tokenizers
    head, body = PromptBuilder(tokenizer, 1).fitted(
        {"a\nb": definition}, [], pieces_of(query), 9999
    )
    _, _, defined, blank, text, answer = plain.decode([*head, *body]).splitlines()
    assert (defined[:4], blank, text[:5], answer) == (" a b", "", "Text:", "Answer:")


def test_the_largest_domain_fits_a_small_context_with_all_its_names(tokenizers):
    tokenizer, plain = tokenizers
    types = {f"t{at}": "my order " * 111 for at in range(limits.TYPES)}
    examples = list(example_passages(labelled("my [order](t1) " * 900)))
    head, body = PromptBuilder(tokenizer, 1).fitted(types, examples, [" my", " order"], 4096)
    assert len(head) + len(body) < 4096
    assert all(f"\n {name}" in plain.decode(list(head)) for name in types)
    assert plain.decode(body).count("Answer: [") > 1


def test_the_best_example_stands_next_to_the_query(tokenizers):
    tokenizer, plain = tokenizers
    examples = [next(example_passages(labelled(text))) for text in ("[best](order)", "worse")]
    _, body = PromptBuilder(tokenizer, 1).fitted(TYPES, examples, [" query"], 999)
    assert plain.decode(body) == (
        'Text: worse\nAnswer: []\nText: best\nAnswer: [[" best"," order"]]\nText: query\nAnswer:'
    )


@pytest.mark.parametrize(
    ("text", "answer", "draft", "places"),
    [
        ("7 then 7", [" 7", " 7"], [], [(0, 1), (2, 3)]),
        ("Ann met Ann Lee", [" Ann", " Ann Lee"], [], [(0, 1), (2, 4)]),
        ("Ann Lee met Ann", [" Ann Lee", " Ann"], [], [(0, 2), (3, 4)]),
        ("2 questions on 2 pizzas", [" 2"], [Mention(3, 4, "x")], [(3, 4)]),
        ("at 2:30 for 2", [" 2"], [], [(5, 6)]),
        ("only this", [" invented", " this"], [], [(1, 2)]),
    ],
)
def test_each_pair_gets_its_own_place(text, answer, draft, places):
    pairs = [Pair(mention, "x", 1) for mention in answer]
    assert [place[:2] for place in align(pieces_of(text), pairs, draft)] == places


@given(texts, texts)
def test_hints_survive_the_wire_and_reach_the_prompt_as_text(tokenizers, context, query):
    (tokenizer, plain), pieces = tokenizers, [" my", *pieces_of(query)]
    hints = Hints((" which", *pieces_of(context)), ("order",), (Match(0, 1, "order", id="7"),))
    question = Question(TYPES, [], pieces, [], hints)
    assert Question.from_json(json.loads(json.dumps(question))) == question
    runtime = NoiseRuntime(0)
    LocalLlm(runtime, tokenizer).answer(question)
    *_, before, asked, text, known, _ = plain.decode(runtime.held).splitlines()
    assert (before[:13], asked, text[:8]) == ("Before: which", "Asked: order", "Text: my")
    assert known == 'Known: [[" my"," order"]]'


@pytest.mark.parametrize("types", [TYPES, {"only": ""}, {}], ids=["listed", "one", "open"])
@given(seeds)
def test_a_given_name_gets_a_type_whatever_names_come_with_it(tokenizers, types, seed):
    llm, pieces = LocalLlm(NoiseRuntime(seed), tokenizers[0]), pieces_of("two blue mugs")
    question, names = Question(types, [], pieces), [pieces[:1], pieces[1:], pieces_of('a"]]')]
    pairs = llm.classify(question, names)
    assert pairs == [llm.classify(question, [name])[0] for name in names]
    assert [pair.mention for pair in pairs] == ["".join(name) for name in names]
    for _, written, score in pairs:
        assert written in types if types else re.fullmatch(r"\w[\w -]*", written)
        assert 0 < score <= 1


def test_each_listed_type_can_be_written_even_one_that_starts_another(tokenizers):
    llms = (LocalLlm(NoiseRuntime(seed), tokenizers[0]) for seed in range(60))
    question = Question(TYPES, [], [" a"])
    assert {llm.classify(question, [[" a"]])[0].type for llm in llms} == set(TYPES)
