"""Push, index and match a simulated catalogue, and print the time and memory that each takes.

Titles are a brand, three to eight words drawn by Zipf's law, and a model number. The words are
those of the retail sample, so that its messages meet crowded lists, and then invented ones.
"""

import argparse
import csv
import json
import re
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np

import wraner
from wraner.domains.store import Store
from wraner.formats.catalogues import read_catalogues
from wraner.knowledge.knowledge import Knowledge
from wraner.text.words import split_words

RETAIL = Path(wraner.__file__).parent / "samples/retail"
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
MESSAGES = 1_000


def simulated_titles(count: int, rng: Random) -> Iterator[str]:
    def invented() -> str:
        return "".join(rng.choices(SYLLABLES, k=rng.randint(3, 5)))

    sample = (RETAIL / "catalog-product.csv").read_text() + " ".join(support_messages())
    words = [word for word, _ in Counter(re.findall("[a-z]{2,}", sample.lower())).most_common()]
    words += [invented() for _ in range(count // 5)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    brands = [invented().title() for _ in range(count // 50 + 1)]
    for _ in range(count):
        middle = rng.choices(words, cum_weights=weights, k=rng.randint(3, 8))
        yield " ".join([rng.choice(brands), *middle, f"{rng.choice('AKMX')}{rng.randrange(9999)}"])


def support_messages() -> list[str]:
    return [json.loads(line)["text"] for line in (RETAIL / "test.jsonl").read_text().splitlines()]


def with_typo(title: str, rng: Random) -> str:
    at = rng.randrange(1, title.index(" ") - 1)
    return title[:at] + title[at + 1] + title[at] + title[at + 2 :]


@contextmanager
def measured(step: str) -> Iterator[None]:
    wall, processor = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{step}: {time.perf_counter() - wall:.2f} s, {time.process_time() - processor:.2f} s of "
        f"processor time, peak memory so far {peak:.2f} GiB"
    )


def match_all(knowledge: Knowledge, kind: str, texts: list[tuple[str, str | None]]) -> None:
    """Each text comes with the id of the entry that it mentions, if that is known."""
    times, counts, identified = [], [], []
    for text, key in texts:
        words = split_words(text)
        started = time.thread_time()
        matches = knowledge.matches(text, words)
        times.append(1000 * (time.thread_time() - started))
        counts.append(len(matches))
        identified += [key in {match.id for match in matches}] if key else []
    median, tail = np.percentile(times, [50, 99])
    share = f", right id {np.mean(identified):.1%}" if identified else ""
    print(
        f"{kind}: median {median:.2f} ms, p99 {tail:.2f} ms, {np.mean(counts):.1f} matches{share}"
    )


def run(count: int, folder: Path) -> None:
    rng = Random(0)
    titles = list(simulated_titles(count, rng))
    with (folder / "titles.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "product"), *enumerate(titles)])
    with measured("read and push"):
        catalogues = read_catalogues([("product", folder / "titles.csv")])
        domain = Store(str(folder / "store.db")).push("shop", catalogues=catalogues)
    del catalogues
    with measured("build the index"):
        Knowledge(domain, folder / "cache")
    print(f"index: {sum(f.stat().st_size for f in folder.glob('cache/*/*')) / 2**20:.0f} MiB")
    with measured("open the index"):
        knowledge = Knowledge(domain, folder / "cache")
    match_all(knowledge, "retail messages", [(text, None) for text in support_messages()])
    mentions = {
        "whole title": lambda title: title.lower(),
        "with a typo": lambda title: with_typo(title, rng),
        "first three words": lambda title: " ".join(title.split()[:3]),
    }
    for kind, mention in mentions.items():
        chosen = [rng.randrange(count) for _ in range(MESSAGES)]
        texts = [(f"Hi, has my {mention(titles[at])} been sent yet?", str(at)) for at in chosen]
        match_all(knowledge, kind, texts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        run(parser.parse_args().entries, Path(scratch))
