"""Knowledge that the labelled sets lack, made up from their labels: a catalogue, and `expect`."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from wraner.domains.model import Example

_COVERED = 0.8
_PHRASES = 300
RIGHT_EXPECTATIONS = 0.85


def names_of(examples: Iterable[Example], types: Collection[str]) -> list[str]:
    spans = ((text, span) for text, spans in examples for span in spans if span.type in types)
    return sorted({text[span.start : span.end] for text, span in spans})


def catalogue(examples: Sequence[Example], type_name: str, others: Sequence[str]) -> list[str]:
    """Most of the type's true names, `others`, and phrases that the texts use as no such name."""
    rng = random.Random(0)
    true = names_of(examples, [type_name])
    phrases: Counter[str] = Counter()
    for text, spans in examples:
        for start, end, _ in (span for span in spans if span.type == type_name):
            text = text[:start] + "|" * (end - start) + text[end:]
        words = text.split()
        runs = (words[at : at + size] for size in (1, 2, 3) for at in range(len(words) - size + 1))
        phrases.update(phrase for phrase in map(" ".join, runs) if "|" not in phrase)
    common = [phrase for phrase, count in phrases.items() if count >= 3]
    covered = rng.sample(true, round(_COVERED * len(true)))
    return [*covered, *others, *rng.sample(common, min(_PHRASES, len(common)))]


def bare_answers(examples: Iterable[Example]) -> list[Example]:
    """The texts that are one mention and nothing else."""
    return [e for e in examples if [span[:2] for span in e.entities] == [(0, len(e.text))]]


def expectations(answers: Iterable[Example], types: Sequence[str]) -> list[str]:
    """The type that a bot might have asked for: mostly the right one, and else any other."""
    rng = random.Random(0)
    return [
        span.type
        if rng.random() < RIGHT_EXPECTATIONS
        else rng.choice([name for name in types if name != span.type])
        for _, [span] in answers
    ]
