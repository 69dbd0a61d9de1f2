"""Which of a large domain's examples the head is fitted on."""

import random
from collections import Counter
from collections.abc import Collection, Sequence

from wraner.text.passages import Passage

# These bound a fit's time and memory. Retrieval and the LLM still draw on every example.
_MOST_WORDS = 30_000
_MOST_WORDS_BY_TYPES = 1_500_000
_FIRST_OF_A_TYPE = 20


def to_learn_from(passages: Sequence[Passage], types: Collection[str]) -> list[int]:
    """The numbers of all that fit, or else of a sample that has the rare types too."""
    room = min(_MOST_WORDS, _MOST_WORDS_BY_TYPES // len(types))
    seen: Counter[str] = Counter()
    ranked = []
    for at in random.Random(0).sample(range(len(passages)), len(passages)):
        present = {mention.type for mention in passages[at].mentions}
        ranked.append((min([_FIRST_OF_A_TYPE, *(seen[name] for name in present)]), at))
        seen.update(present)
    chosen = []
    for _, at in sorted(ranked, key=lambda entry: entry[0]):
        room -= len(passages[at].pieces)
        if room < 0:
            break
        chosen.append(at)
    return sorted(chosen)
