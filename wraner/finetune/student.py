"""What the training loop asks of a model."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch

from wraner.finetune.sets import LabelledSet


class Marks(NamedTuple):
    """The loss on each token or word, and for each text whether its answer is wholly right."""

    losses: torch.Tensor
    exact: list[bool]


class Student(Protocol):
    weights: Mapping[str, torch.Tensor]

    def sequences(self, sets: Sequence[LabelledSet], skip: int = 0) -> Iterator[Any]:
        """Endless training data. Each item depends only on the seed and its number."""

    def loss(self, sequences: Sequence[Any]) -> torch.Tensor: ...

    def marks(self, sequence: Any) -> Marks: ...

    def save_adapter(self, folder: Path) -> None: ...
