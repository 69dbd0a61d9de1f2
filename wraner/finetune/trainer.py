"""The LoRA training loop."""

import json
import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tqdm import tqdm

from wraner.finetune.checkpoints import Checkpoints
from wraner.finetune.encoder_student import EncoderStudent
from wraner.finetune.llm_student import LlmStudent
from wraner.finetune.memory import keep_freed_memory
from wraner.finetune.recipe import EncoderRecipe, LlmRecipe, Recipe
from wraner.finetune.sets import load_sets
from wraner.finetune.student import Student

log = logging.getLogger(__name__)


class DevScore(NamedTuple):
    """Mean loss, and the share of texts whose answer is wholly right."""

    loss: float
    exact_answers: float


def finetune(recipe: LlmRecipe | EncoderRecipe, data: Path, output: Path) -> DevScore:
    """Train, or resume the run in `output`, and leave the adapter in ``output/adapter``."""
    checkpoints = Checkpoints(output, recipe)
    train_sets, dev_sets = load_sets(recipe, data)
    keep_freed_memory()
    torch.manual_seed(recipe.seed)
    student: Student = LlmStudent(recipe) if recipe.model == "llm" else EncoderStudent(recipe)
    dev = list(islice(student.sequences(dev_sets), recipe.dev_sequences))
    optimizer = torch.optim.AdamW(student.weights.values(), betas=(0.9, 0.98), fused=True)
    done = checkpoints.restore(student.weights, optimizer)
    stream = student.sequences(train_sets, skip=done * recipe.sequences_per_step)

    steps = range(done + 1, recipe.steps + 1)
    for step in (bar := tqdm(steps, initial=done, total=recipe.steps, unit="step", smoothing=0.05)):
        batch = list(islice(stream, recipe.sequences_per_step))
        optimizer.param_groups[0]["lr"] = learning_rate(recipe, step)
        loss = _train_step(student, optimizer, batch, recipe.sequences_per_pass)
        bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
        if step % recipe.checkpoint_every == 0 or step == recipe.steps:
            checkpoints.save(step, student.weights, optimizer)
            student.save_adapter(output / "adapter")
        if step % recipe.dev_every == 0 and step < recipe.steps:
            _score(student, dev, step, output)
    student.save_adapter(output / "adapter")
    return _score(student, dev, recipe.steps, output)


def learning_rate(recipe: Recipe, step: int) -> float:
    """Warm up, hold, then fall linearly: until the fall begins, `steps` can still change."""
    rise = step / (recipe.warmup_steps + 1)
    fall = (recipe.steps + 1 - step) / (recipe.steps * recipe.decay_share + 1)
    return recipe.learning_rate * min(rise, 1, fall)


def _train_step(
    student: Student, optimizer: torch.optim.Optimizer, batch: Sequence[Any], per_pass: int
) -> float:
    total = 0.0
    for at in range(0, len(batch), per_pass):
        part = batch[at : at + per_pass]
        loss = student.loss(part) * len(part) / len(batch)
        loss.backward()  # type: ignore[no-untyped-call]
        total += loss.item()
    torch.nn.utils.clip_grad_norm_(student.weights.values(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return total


def _score(student: Student, dev: Sequence[Any], step: int, output: Path) -> DevScore:
    marks = [student.marks(sequence) for sequence in dev]
    losses, exact = [mark.losses for mark in marks], [ok for mark in marks for ok in mark.exact]
    score = DevScore(torch.cat(losses).mean().item(), sum(exact) / len(exact))
    log.info("step %d: dev loss %.4f, exact answers %.1f%%", step, score.loss, 100 * score[1])
    with (output / "dev.jsonl").open("a") as history:
        print(json.dumps({"step": step, **score._asdict()}), file=history)
    return score
