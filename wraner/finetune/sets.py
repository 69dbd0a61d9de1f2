"""Labelled sets for fine-tuning: a folder with ``types`` and ``train`` files, and maybe ``dev``."""

import heapq
import random
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from wraner.domains.model import Example
from wraner.errors import InvalidError
from wraner.finetune.recipe import Recipe, SetShare
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types

_HELD_OUT_SHARE = 0.05


@dataclass(frozen=True)
class LabelledSet:
    types: Mapping[str, str]
    examples: list[Example]
    share: SetShare

    def sample(self, size: int, rng: random.Random) -> list[Example]:
        def waiting_time(example: Example) -> float:
            return rng.expovariate(0.3 + len(example.entities) ** 1.25 if self.share.dense else 1)

        return heapq.nsmallest(size, self.examples, key=waiting_time)


def load_sets(recipe: Recipe, data: Path) -> tuple[list[LabelledSet], list[LabelledSet]]:
    """The training and dev sides of the recipe's sets."""
    sides = [_load(data / name, share, recipe.seed) for name, share in recipe.sets.items()]
    return [train for train, _ in sides], [dev for _, dev in sides]


def _load(folder: Path, share: SetShare, seed: int) -> tuple[LabelledSet, LabelledSet]:
    types_file, train_file, dev_file = (
        min(folder.glob(f"{stem}.*"), default=None) for stem in ("types", "train", "dev")
    )
    if not types_file or not train_file:
        raise InvalidError(f"{folder} needs a types.json and a train.jsonl; check --data")
    types, train = read_types(types_file), read_examples(train_file)
    random.Random(seed).shuffle(train)
    if dev_file:
        dev = read_examples(dev_file)
    else:
        held_out = max(1, round(len(train) * _HELD_OUT_SHARE))
        dev, train = train[:held_out], train[held_out:]
    if not train or not dev:
        raise InvalidError(f"{folder} has too few examples to train on some and score on others")
    return LabelledSet(types, train, share), LabelledSet(types, dev, share)
