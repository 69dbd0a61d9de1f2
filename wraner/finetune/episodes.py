"""Training sequences that look like serving prompts.

An episode is one set's definitions, then queries that each follow their retrieved examples,
until the sequence is full. Every answer in it is trained on, so no token is padding and the
definitions are paid for once.
"""

import random
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from wraner.finetune.recipe import Recipe
from wraner.finetune.sets import LabelledSet
from wraner.llm.prompt import PromptBuilder
from wraner.retrieval.index import ExampleIndex, WordEmbedder
from wraner.text.passages import Passage, example_passages

_EPISODES_PER_POOL = 4


class Episode(NamedTuple):
    """`answers` holds the positions of each answer's tokens."""

    tokens: list[int]
    answers: list[range]


class EpisodeMaker:
    def __init__(self, recipe: Recipe, prompts: PromptBuilder, embedder: WordEmbedder) -> None:
        self._recipe = recipe
        self._prompts = prompts
        self._embedder = embedder

    def stream(self, sets: Sequence[LabelledSet], skip: int = 0) -> Iterator[Episode]:
        """Endless episodes. Each depends only on the seed and its number, so a run can resume."""
        drawn: Counter[int] = Counter()
        pools: dict[int, tuple[int, ExampleIndex]] = {}
        for number in count():
            # The set that is furthest behind its share: a short run gets the stated mix too.
            which = min(range(len(sets)), key=lambda at: (drawn[at] + 0.5) / sets[at].share.weight)
            pool_number = drawn[which] // _EPISODES_PER_POOL
            drawn[which] += 1
            if number < skip:
                continue
            if which not in pools or pools[which][0] != pool_number:
                pools[which] = pool_number, self._pool(sets[which], pool_number)
            rng = random.Random(f"{self._recipe.seed}:{number}")
            yield self._episode(sets[which].types, pools[which][1], rng)

    def _pool(self, labelled: LabelledSet, number: int) -> ExampleIndex:
        """As many examples as a new domain has: from a whole set, retrieval would be too easy."""
        rng = random.Random(f"{self._recipe.seed}:pool:{number}")
        examples = labelled.sample(self._recipe.pool_size, rng)
        passages = [passage for example in examples for passage in example_passages(example)]
        vectors = (self._embedder.embed(passage.pieces) for passage in passages)
        return ExampleIndex(passages, vectors, self._recipe.retrieval)

    def _episode(self, types: Mapping[str, str], pool: ExampleIndex, rng: random.Random) -> Episode:
        recipe = self._recipe
        passages = self._queries_after_their_examples(pool, rng)
        offered = self._offered_types(types, passages, rng)
        anonymous = rng.random() < recipe.anonymise_types
        names = dict(zip(offered, _codes(len(offered), rng) if anonymous else offered, strict=True))
        defined = anonymous or rng.random() >= recipe.omit_definitions
        lower_case = rng.random() < recipe.lower_case

        tokens = self._prompts.head({names[name]: types[name] * defined for name in offered})
        answers = []
        for pieces, mentions in passages:
            shown = tuple(piece.lower() for piece in pieces) if lower_case else pieces
            kept = tuple(m._replace(type=names[m.type]) for m in mentions if m.type in names)
            tokens += self._prompts.question(shown)
            answer = self._prompts.answer(Passage(shown, kept))
            answers.append(range(len(tokens), len(tokens) + len(answer)))
            tokens += answer
        limit = recipe.sequence_tokens
        return Episode(
            tokens[:limit], [range(a.start, min(a.stop, limit)) for a in answers if a.start < limit]
        )

    def _queries_after_their_examples(
        self, pool: ExampleIndex, rng: random.Random
    ) -> list[Passage]:
        used: list[int] = []
        size = 0
        for query in rng.sample(range(len(pool.passages)), len(pool.passages)):
            if size >= self._recipe.sequence_tokens:
                break
            if query in used:
                continue
            vectors = self._embedder.embed(pool.passages[query].pieces)
            examples = pool.retrieve(vectors, self._recipe.k, exclude=[*used, query])
            for number in [*reversed(examples), query]:
                passage = pool.passages[number]
                size += len(self._prompts.question(passage.pieces) + self._prompts.answer(passage))
                used.append(number)
        return [pool.passages[number] for number in used]

    def _offered_types(
        self, types: Mapping[str, str], passages: Sequence[Passage], rng: random.Random
    ) -> list[str]:
        """Dropped types leave prompt and answers alike, so the model must obey the list."""
        kept = [name for name in types if rng.random() >= self._recipe.type_dropout] or list(types)
        rng.shuffle(kept)
        present = dict.fromkeys(m.type for passage in passages for m in passage.mentions)
        rank = {name: at for at, name in enumerate(present)}
        kept.sort(key=lambda name: rank.get(name, len(rank)))
        offered = [name for name in types if name in kept[: self._recipe.max_types]]
        if self._recipe.shuffle_types:
            rng.shuffle(offered)
        return offered


def _codes(how_many: int, rng: random.Random) -> list[str]:
    """Names that mean nothing, so that only definitions and examples can explain a type."""
    letters = string.ascii_lowercase
    codes = [letter + str(at or "") for at in range(how_many // 26 + 1) for letter in letters]
    return rng.sample(codes, how_many)
