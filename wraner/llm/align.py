"""Give each pair of an answer its own place in the query."""

from collections.abc import Sequence
from itertools import accumulate

from wraner.llm.backend import Pair
from wraner.text.passages import Mention


def align(pieces: Sequence[str], pairs: Sequence[Pair], draft: Sequence[Mention]) -> list[Mention]:
    """Places that keep the answer's order. A pair that is not in the query is dropped.

    Where a mention's words occur more often than the answer names them, as in "I have 2
    questions about my 2 pizzas", the place that is a whole word and that `draft` marks wins.
    """
    text = "".join(pieces)
    offsets = [0, *accumulate(map(len, pieces))]
    word_at = {offset: index for index, offset in enumerate(offsets)}
    drafted = {at: mention.type for mention in draft for at in range(mention.start, mention.end)}

    def merit(place: Mention) -> float:
        whole = place.end == len(pieces) or pieces[place.end][0] == " "
        marks = [drafted.get(at) for at in range(place.start, place.end)]
        agrees = sum((mark is not None) + (mark == place.type) for mark in marks) / len(marks)
        # Placing one more pair outweighs every preference, and an earlier place breaks ties.
        return 10 * len(pairs) + 1.5 * whole + agrees - place.start * 1e-6

    # The best placement so far, by the word where its last mention ends.
    best: dict[int, tuple[float, tuple[Mention, ...]]] = {0: (0, ())}
    for mention, type_name, score in pairs:
        before = list(best.items())
        for start, offset in enumerate(offsets):
            end = word_at.get(offset + len(mention), 0)
            if end > start and text.startswith(mention, offset):
                place = Mention(start, end, type_name, score)
                total, placed = max(entry for last, entry in before if last <= start)
                best[end] = max(best.get(end, (0, ())), (total + merit(place), (*placed, place)))
    return list(max(best.values())[1])
