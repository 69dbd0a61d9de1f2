"""A run's weights and optimiser state, in one safetensors file that is replaced whole."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from wraner.errors import InvalidError
from wraner.finetune.recipe import Recipe

_MAY_CHANGE = {
    "steps",
    "decay_share",
    "device",
    "compile",
    "sequences_per_pass",
    "checkpoint_every",
    "dev_every",
}

Weights = Mapping[str, torch.Tensor]


class Checkpoints:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = folder / "checkpoint.safetensors"
        self._settings = recipe.model_dump(mode="json", exclude=_MAY_CHANGE)
        self._step = 0
        if self._file.exists():
            with safe_open(self._file, "pt") as saved:
                metadata = saved.metadata()
            self._step, before = int(metadata["step"]), json.loads(metadata["recipe"])
            if changed := [key for key, now in self._settings.items() if before.get(key) != now]:
                raise InvalidError(
                    f"{folder} holds a run with another {', '.join(changed)}; "
                    "restore that setting, or choose a new --output"
                )

    def save(self, step: int, weights: Weights, optimizer: torch.optim.Optimizer) -> None:
        tensors = {f"weight/{name}": weight.detach() for name, weight in weights.items()}
        for name, weight in weights.items():
            tensors |= {f"{key}/{name}": value for key, value in optimizer.state[weight].items()}
        partial = self._file.with_suffix(".partial")
        save_file(tensors, partial, {"step": str(step), "recipe": json.dumps(self._settings)})
        partial.replace(self._file)

    def restore(self, weights: Weights, optimizer: torch.optim.Optimizer) -> int:
        """Load the checkpoint, if there is one, and return the number of steps done."""
        if self._step:
            for key, tensor in load_file(self._file).items():
                kind, name = key.split("/")
                if kind == "weight":
                    weights[name].data.copy_(tensor)
                else:
                    optimizer.state[weights[name]][kind] = tensor.to(
                        weights[name].device, copy=True
                    )
        return self._step
