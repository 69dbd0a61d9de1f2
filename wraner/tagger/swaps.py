"""More to learn from where examples are few: copies with other mentions of the same types."""

import random
from collections.abc import Iterator, Sequence

from wraner.text.passages import PASSAGE_SIZE, Mention, Passage

# Copies fill the examples up to this many words. Past that they gain little, and slow a push.
_ENOUGH_WORDS = 3000
_COPIES = 2


def swapped_copies(passages: Sequence[Passage]) -> Iterator[tuple[Passage, set[int]]]:
    """Each comes with the numbers of the passages that it is made of."""
    donors: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
    for number, (pieces, mentions) in enumerate(passages):
        for start, end, type_name, _ in mentions:
            donors.setdefault(type_name, []).append((number, pieces[start:end]))
    rng, seen = random.Random(0), set(passages)
    room = _ENOUGH_WORDS - sum(len(passage.pieces) for passage in passages)
    for number, (pieces, mentions) in [*enumerate(passages)] * _COPIES:
        words: list[str] = []
        placed, sources, done = [], {number}, 0
        for start, end, type_name, _ in mentions:
            donor, name = rng.choice(donors[type_name])
            words += pieces[done:start]
            placed.append(Mention(len(words), len(words) + len(name), type_name))
            words += name
            sources.add(donor)
            done = end
        copy = Passage((*words, *pieces[done:]), tuple(placed))
        if copy not in seen and len(copy.pieces) <= min(room, 2 * PASSAGE_SIZE):
            seen.add(copy)
            room -= len(copy.pieces)
            yield copy, sources
