"""Training data for the encoder: a lesson is some texts of one set, and its types described."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wraner.arrays import Ints
from wraner.finetune import variations
from wraner.finetune.recipe import EncoderRecipe
from wraner.finetune.sets import LabelledSet, draws
from wraner.tagger.definitions import description
from wraner.tagger.tags import word_tags
from wraner.text.passages import Passage


class Text(NamedTuple):
    context: tuple[str, ...]
    pieces: tuple[str, ...]
    tags: Ints


class Lesson(NamedTuple):
    descriptions: list[tuple[tuple[str, ...], int]]
    texts: list[Text]


def lessons(recipe: EncoderRecipe, sets: Sequence[LabelledSet], skip: int) -> Iterator[Lesson]:
    for number, labelled, _ in draws(sets, skip):
        rng = random.Random(f"{recipe.seed}:{number}")
        names = [name for name in labelled.types if rng.random() >= recipe.type_dropout]
        numbers = {name: at for at, name in enumerate(names or labelled.types)}
        passages = labelled.sample(recipe.texts_per_sequence, rng)
        yield Lesson(
            [_described(recipe, labelled, name, rng) for name in numbers],
            [_text(recipe, passage, numbers, rng) for passage in passages],
        )


def _described(
    recipe: EncoderRecipe, labelled: LabelledSet, name: str, rng: random.Random
) -> tuple[tuple[str, ...], int]:
    """Sets have few types, so each is described in several ways, lest it be learnt by heart."""
    definition, mentions = labelled.types[name], labelled.mentions.get(name)
    anonymous = rng.random() < recipe.anonymise_types
    if mentions and rng.random() < recipe.list_mentions:
        listed = ", ".join(rng.choices(mentions, k=rng.randint(1, 4)))
        definition = f"{definition.rstrip('.') * (rng.random() < 0.5)} such as {listed}."
    elif not anonymous and rng.random() < recipe.omit_definitions:
        definition = ""
    return description("entity" if anonymous and definition else name, definition)


def _text(
    recipe: EncoderRecipe, passage: Passage, numbers: dict[str, int], rng: random.Random
) -> Text:
    context: tuple[str, ...] = ()
    if passage.mentions and rng.random() < recipe.bare_answers:
        passage = variations.bare_answer(passage, rng)
        context = variations.question_for(passage.mentions[0].type, rng)
    if rng.random() < recipe.drop_full_stop:
        passage = variations.without_full_stop(passage)
    pieces = variations.styled(passage, variations.letter_case(recipe, rng))
    if rng.random() < recipe.untokenise:
        pieces = variations.untokenised(pieces)
    if rng.random() < recipe.typos:
        pieces = variations.mistyped(pieces, rng)
    return Text(context, pieces, word_tags(passage, numbers))
