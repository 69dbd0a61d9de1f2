"""Labelled sets as domains: a folder's `train` split is the examples, and another is asked."""

import random
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wraner.domains.model import Example
from wraner.domains.store import Store
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types
from wraner.settings import Settings


def target_parser(description: str | None, texts: int | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("sets", type=Path, nargs="+", help="folders with types and splits")
    parser.add_argument("--split", default="dev", help="(dev)")
    parser.add_argument("--texts", type=int, default=texts, help=f"a set ({texts or 'all'})")
    return parser


@contextmanager
def pushed(sets: Sequence[Path], examples: int | None = None) -> Iterator[tuple[Settings, Store]]:
    """A store that is thrown away. Every other setting comes from the environment."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.load(store=f"{folder}/store.db")
        store = Store(settings.store)
        for target in sets:
            types = read_types(target / "types.json")
            store.push(target.name, types, sample(target, "train", examples))
        yield settings, store


def sample(target: Path, split: str, count: int | None) -> list[Example]:
    """Seeded, and a smaller sample is the start of a larger one."""
    examples = read_examples(target / f"{split}.jsonl.gz")
    if split != "train" or count is not None:
        random.Random(0).shuffle(examples)
    return examples[:count]
