"""What is known of a passage besides its words. Each engine weighs it; none has to obey it."""

from typing import NamedTuple

from wraner.knowledge.match import Match

# The question just asked is what matters, and models are trained on no more.
CONTEXT_WORDS = 32


class Hints(NamedTuple):
    """`context` is the last pieces of the earlier turns, and `expected` the types asked for."""

    context: tuple[str, ...] = ()
    expected: tuple[str, ...] = ()
    matches: tuple[Match, ...] = ()


NO_HINTS = Hints()
