import random
from itertools import pairwise

import pytest
from hypothesis import given

from tests.support import labelled, pieces_of, texts
from tests.tiny_models import SPECIAL, byte_level_tokenizer, sentencepiece_tokenizer
from wraner.domains.model import Example
from wraner.text.passages import (
    OVERLAP_WORDS,
    PASSAGE_SIZE,
    Mention,
    example_passages,
    join_windows,
    query_windows,
)
from wraner.text.tokens import PieceTokenizer
from wraner.text.words import split_words


@pytest.mark.parametrize(
    ("raw", "tokenised"),
    [
        ("Chavez's party, (PSUV) won.", "Chavez 's party , ( PSUV ) won ."),
        ("Chavez’s “party”", 'Chavez \'s " party "'),
        ("Zoe\u0308\r\n\tleft", "Zoë left"),
    ],
)
def test_raw_and_tokenised_text_are_one_input(raw, tokenised):
    assert pieces_of(raw) == pieces_of(tokenised)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("👩‍👩‍👧Zoe\u0308!", ["👩‍👩‍👧", "Zoe\u0308", "!"]),
        ("去東京iPhone", ["去", "東", "京", "iPhone"]),
        ("a\0b\u200bc\xa0d", ["a", "b", "c", "d"]),
        ("ORD-17", ["ORD", "-", "17"]),
    ],
)
def test_words_end_where_a_mention_can(text, words):
    assert [text[start:end] for start, end, _ in split_words(text)] == words


@given(texts)
def test_words_are_ordered_hold_every_letter_and_cannot_break_a_prompt(text):
    words = split_words(text)
    assert all(first.end <= second.start for first, second in pairwise(words))
    covered = {at for start, end, _ in words for at in range(start, end)}
    assert covered >= {at for at, character in enumerate(text) if character.isalnum()}
    for word in words:
        assert word.piece.splitlines() == [word.piece]
        assert not set(word.piece) & set('"\\')


@pytest.mark.parametrize("seed", range(20))
def test_mentions_survive_splitting_and_joining(seed):
    rng = random.Random(seed)
    text = " ".join(rng.choices(["one", "two.", "three\n", "東"], [9, 1, 0.2, 1], k=seed * 40 + 9))
    words = split_words(text)
    starts = range(rng.randrange(5), len(words) - OVERLAP_WORDS, OVERLAP_WORDS)
    gold = [Mention(at, at + rng.randint(1, OVERLAP_WORDS - 1), "x") for at in starts]
    windows = query_windows(text, words)
    assert {at for window in windows for at in window} == set(range(len(words)))
    assert max(map(len, windows)) <= PASSAGE_SIZE
    # As a model would, each window also reports the stumps of mentions that it cuts.
    found = [
        [
            Mention(max(start, w.start) - w.start, min(end, w.stop) - w.start, name)
            for start, end, name, _ in gold
            if start < w.stop and end > w.start
        ]
        for w in windows
    ]
    assert join_windows(windows, found) == gold


def test_a_long_example_is_cut_between_its_mentions():
    passages = list(example_passages(labelled("see [New York City Hall](place) now " * 90)))
    names = ["".join(p.pieces[m.start : m.end]) for p in passages for m in p.mentions]
    assert len(passages) > 1
    assert names == [" New York City Hall"] * 90


def test_an_example_without_words_has_no_passages():
    assert not list(example_passages(Example(" \n")))


@pytest.mark.parametrize("make", [byte_level_tokenizer, sentencepiece_tokenizer])
def test_pieces_decode_to_themselves_and_never_to_a_special_token(make):
    plain, tokenizer = make(), PieceTokenizer(make())

    @given(texts)
    def check(text):
        pieces = [*pieces_of(text), "</s>"]
        tokens = tokenizer.encode_all(pieces)
        assert plain.decode(tokens) == "".join(pieces)
        assert min(tokens) >= len(SPECIAL)

    check()
