"""Corpus sentences, changed to look like what customers type and what a bot knows."""

import random
import string
from collections.abc import Sequence
from typing import Literal

from wraner.finetune.recipe import Recipe
from wraner.knowledge.match import Match
from wraner.text.passages import Mention, Passage
from wraner.text.words import split_words

LetterCase = Literal["lower", "upper", "names", "kept"]

_QUESTIONS = (
    "Which {}?",
    "What is the {}?",
    "Please tell me your {}.",
    "Sure, I can help with that. Could you give me the {}?",
    "Thanks. And the {}, please?",
    "may i know the {}",
)
_JOINERS = (" -", " /", " '")
_TYPO_SHARE = 0.15


def letter_case(recipe: Recipe, rng: random.Random) -> LetterCase:
    shares = [recipe.lower_case, recipe.upper_case, recipe.capitalise_names]
    cases: list[LetterCase] = ["lower", "upper", "names", "kept"]
    return rng.choices(cases, [*shares, max(1 - sum(shares), 0)])[0]


def styled(passage: Passage, case: LetterCase) -> tuple[str, ...]:
    """``names`` gives capitals to the mentions of a text that is all in lower case."""
    pieces = passage.pieces
    if case in ("lower", "upper"):
        return tuple(piece.lower() if case == "lower" else piece.upper() for piece in pieces)
    if case == "names" and "".join(pieces).islower():
        named = {0, *(at for m in passage.mentions for at in range(m.start, m.end))}
        starts = {0, *(m.start for m in passage.mentions)}
        return tuple(
            piece[:2].upper() + piece[2:]
            if at in named and piece[0] == " " and (at in starts or len(piece) > 4)
            else piece
            for at, piece in enumerate(pieces)
        )
    return pieces


def without_full_stop(passage: Passage) -> Passage:
    pieces, mentions = passage
    free = len(pieces) > max((mention.end for mention in mentions), default=1)
    return Passage(pieces[:-1], mentions) if free and pieces[-1] in (" .", " ?", " !") else passage


def untokenised(pieces: Sequence[str]) -> tuple[str, ...]:
    """Corpora write "well - known", where people write "well-known"."""
    joined = list(pieces)
    for at in range(1, len(pieces) - 1):
        if pieces[at] in _JOINERS and pieces[at - 1][-1].isalnum() and pieces[at + 1][-1].isalnum():
            joined[at : at + 2] = pieces[at].strip(), pieces[at + 1].strip()
    return tuple(joined)


def mistyped(pieces: Sequence[str], rng: random.Random) -> tuple[str, ...]:
    def typo(piece: str) -> str:
        at = rng.randrange(2, len(piece) - 1)
        first, second = piece[at], piece[at + 1]
        other = rng.choice(string.ascii_lowercase)
        slip = rng.choice([second + first, second, first * 2 + second, other + second])
        return piece[:at] + slip + piece[at + 2 :]

    return tuple(
        typo(p) if len(p) > 4 and p.strip().isalpha() and rng.random() < _TYPO_SHARE else p
        for p in pieces
    )


def bare_answer(passage: Passage, rng: random.Random) -> Passage:
    """One of the passage's mentions, alone."""
    start, end, type_name, _ = rng.choice(passage.mentions)
    first, *rest = passage.pieces[start:end]
    return Passage((" " + first.strip(), *rest), (Mention(0, end - start, type_name),))


def question_for(type_name: str, rng: random.Random) -> tuple[str, ...]:
    asked = rng.choice(_QUESTIONS).format(type_name.replace("_", " "))
    return tuple(word.piece for word in split_words(asked))


def simulated_matches(
    passage: Passage, catalogued: Sequence[str], rng: random.Random
) -> tuple[Match, ...]:
    """What catalogues of these types might match: most true mentions, and some other words."""
    matches = [
        Match(m.start, m.end, m.type)
        for m in passage.mentions
        if m.type in catalogued and rng.random() < 0.75
    ]
    while rng.random() < 0.3:
        start = rng.randrange(len(passage.pieces))
        end = min(start + rng.choice([1, 1, 2, 3]), len(passage.pieces))
        if passage.pieces[start][-1].isalnum() and passage.pieces[end - 1][-1].isalnum():
            matches.append(Match(start, end, rng.choice(catalogued)))
    return tuple(matches)
