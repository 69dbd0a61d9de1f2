"""Training sequences that look like serving prompts.

An episode is one set's definitions, then queries that each follow their retrieved examples,
until the sequence is full. Every answer in it is trained on, so no token is padding and the
definitions are paid for once.
"""

import random
import string
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from wraner.arrays import Floats
from wraner.finetune import variations
from wraner.finetune.recipe import LlmRecipe
from wraner.finetune.sets import LabelledSet, draws
from wraner.hints import NO_HINTS, Hints
from wraner.llm.prompt import PromptBuilder
from wraner.retrieval.index import ExampleIndex
from wraner.text.passages import Passage

_EPISODES_PER_POOL = 8
_CATCH_ALL_NAMES = ("other", "miscellaneous", "other entity", "misc")
_CATCH_ALL_DEFINITION = "An entity that none of the other types covers."
_RIGHT_EXPECTATIONS = 0.85

WordVectors = Callable[[Sequence[Sequence[str]]], list[Floats]]


class Episode(NamedTuple):
    """`answers` holds the positions of each answer's tokens."""

    tokens: list[int]
    answers: list[range]


class _Pool(NamedTuple):
    number: int
    examples: ExampleIndex
    vectors: list[Floats]


class EpisodeMaker:
    def __init__(self, recipe: LlmRecipe, prompts: PromptBuilder, embed: WordVectors) -> None:
        self._recipe = recipe
        self._prompts = prompts
        self._embed = embed

    def stream(self, sets: Sequence[LabelledSet], skip: int = 0) -> Iterator[Episode]:
        """Endless episodes. Each depends only on the seed and its number, so a run can resume."""
        pools: dict[LabelledSet, _Pool] = {}
        for number, labelled, earlier in draws(sets, skip):
            pool_number = earlier // _EPISODES_PER_POOL
            if labelled not in pools or pools[labelled].number != pool_number:
                pools[labelled] = self._pool(labelled, pool_number)
            rng = random.Random(f"{self._recipe.seed}:{number}")
            yield self._episode(labelled.types, pools[labelled], rng)

    def _pool(self, labelled: LabelledSet, number: int) -> _Pool:
        """As many examples as a new domain has: from a whole set, retrieval would be too easy."""
        rng = random.Random(f"{self._recipe.seed}:pool:{number}")
        passages = labelled.sample(self._recipe.pool_size, rng)
        vectors = self._embed([passage.pieces for passage in passages])
        return _Pool(number, ExampleIndex(passages, vectors, self._recipe.retrieval), vectors)

    def _episode(self, types: Mapping[str, str], pool: _Pool, rng: random.Random) -> Episode:
        recipe = self._recipe
        groups = self._queries_after_their_examples(pool, rng)
        listed, names = self._listed_types(types, [p for group in groups for p in group], rng)
        case = variations.letter_case(recipe, rng)
        catalogued = []
        if listed and rng.random() < recipe.catalogues:
            present = [names[m.type] for g in groups for m in g[-1].mentions if m.type in names]
            catalogued = rng.choices(present or list(listed), k=rng.randint(1, 3))

        tokens = self._prompts.head(listed)
        answers = []
        for group in groups:
            for passage in group:
                kept = (m._replace(type=names[m.type]) for m in passage.mentions if m.type in names)
                shown, hints = Passage(variations.styled(passage, case), tuple(kept)), NO_HINTS
                if listed and passage is group[-1]:
                    shown, hints = self._with_hints(shown, list(listed), catalogued, rng)
                tokens += self._prompts.question(shown.pieces, hints)
                answer = self._prompts.answer(shown)
                answers.append(range(len(tokens), len(tokens) + len(answer)))
                tokens += answer
        limit = recipe.sequence_tokens
        return Episode(
            tokens[:limit], [range(a.start, min(a.stop, limit)) for a in answers if a.start < limit]
        )

    def _queries_after_their_examples(self, pool: _Pool, rng: random.Random) -> list[list[Passage]]:
        passages = pool.examples.passages
        used: list[int] = []
        groups = []
        size = 0
        for query in rng.sample(range(len(passages)), len(passages)):
            if size >= self._recipe.sequence_tokens:
                break
            if query in used:
                continue
            examples = pool.examples.retrieve(pool.vectors[query], self._recipe.k, [*used, query])
            used += [*examples, query]
            groups.append([passages[number] for number in [*reversed(examples), query]])
            for passage in groups[-1]:
                size += len(self._prompts.question(passage.pieces) + self._prompts.answer(passage))
        return groups

    def _listed_types(
        self, types: Mapping[str, str], passages: Sequence[Passage], rng: random.Random
    ) -> tuple[dict[str, str], dict[str, str]]:
        """The prompt's types with their definitions, and the name that each set's type goes by.

        Dropped types leave prompt and answers alike, so the model must obey the list.
        """
        recipe = self._recipe
        if rng.random() < recipe.open_types:
            return {}, {name: name for name in types}
        kept = [name for name in types if rng.random() >= recipe.type_dropout] or list(types)
        rng.shuffle(kept)
        present = dict.fromkeys(m.type for passage in passages for m in passage.mentions)
        rank = {name: at for at, name in enumerate(present)}
        kept.sort(key=lambda name: rank.get(name, len(rank)))
        offered = {name: types[name] for name in types if name in kept[: recipe.max_types]}
        names = {name: name for name in offered}
        if rng.random() < recipe.catch_all and not types.keys() & _CATCH_ALL_NAMES:
            other = rng.choice(_CATCH_ALL_NAMES)
            offered[other] = _CATCH_ALL_DEFINITION
            names = dict.fromkeys(types, other) | names
        order = rng.sample(list(offered), len(offered)) if recipe.shuffle_types else list(offered)
        anonymous = rng.random() < recipe.anonymise_types
        shown = dict(zip(order, _codes(len(order), rng) if anonymous else order, strict=True))
        defined = anonymous or rng.random() >= recipe.omit_definitions
        listed = {shown[name]: offered[name] * defined for name in order}
        return listed, {name: shown[listed_as] for name, listed_as in names.items()}

    def _with_hints(
        self, query: Passage, types: Sequence[str], catalogued: Sequence[str], rng: random.Random
    ) -> tuple[Passage, Hints]:
        """Hints are simulated from the labels, and some are wrong, so that none is an order."""
        hints = NO_HINTS
        bare = query.mentions and rng.random() < self._recipe.bare_answers
        if bare:
            query = variations.bare_answer(query, rng)
        if bare or rng.random() < self._recipe.bare_answers:
            right = query.mentions and rng.random() < _RIGHT_EXPECTATIONS
            asked = rng.choice(query.mentions).type if right else rng.choice(types)
            if rng.random() < 0.4:
                hints = Hints(context=variations.question_for(asked, rng))
            else:
                hints = Hints(expected=tuple({asked, *rng.choices(types, k=rng.random() < 0.25)}))
        if catalogued:
            hints = hints._replace(matches=variations.simulated_matches(query, catalogued, rng))
        return query, hints


def _codes(how_many: int, rng: random.Random) -> list[str]:
    """Names that mean nothing, so that only definitions and examples can explain a type."""
    letters = string.ascii_lowercase
    codes = [letter + str(at or "") for at in range(how_many // 26 + 1) for letter in letters]
    return rng.sample(codes, how_many)
