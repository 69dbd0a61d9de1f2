"""Strict F1 of the engines on the public sets, with default settings: the docs' tables."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import simulated
from benchmarks.runs import RememberingLlm, Run, run
from benchmarks.targets import sample
from wraner.cli.demo import SAMPLES, push_sample
from wraner.domains.catalogues import parse_catalogue
from wraner.domains.model import Domain, Example
from wraner.domains.prepared import PreparedDomain
from wraner.domains.store import Store
from wraner.evaluation.scores import Score
from wraner.formats.examples import read_examples
from wraner.formats.types import read_types
from wraner.models.loading import load_encoder
from wraner.options import Options
from wraner.settings import Settings

Rows = Iterator[list[Any]]
_AUTO = ["`tagger`", "`auto`", "% to the LLM", "Gain on those", "ECE %"]


class Bench:
    def __init__(self, arguments: Namespace, folder: str) -> None:
        self.data, self._split, self._texts = arguments.data, arguments.split, arguments.texts
        self._settings = Settings.load(store=f"{folder}/store.db", study=not arguments.no_study)
        self.store, self._encoder = Store(self._settings.store), load_encoder(self._settings)
        # The engines and tables read the same texts.
        self._encoder.encode = _remembered(self._encoder.encode)
        self.llm = RememberingLlm(self._settings, arguments.answers)

    def targets(self, pattern: str) -> list[Path]:
        return sorted((self.data / "targets").glob(pattern))

    def texts(self, target: Path) -> list[Example]:
        return sample(target, self._split, self._texts)

    def domain(self, target: Path, examples: int | None = None, **more: Any) -> PreparedDomain:
        """With the first `examples` of the train split, or all."""
        types, train = read_types(target / "types.json"), sample(target, "train", None)
        # A new name, since a push would keep an earlier table's catalogue.
        name = f"{target.name}.{len(self.store.summaries())}"
        return self.prepared(self.store.push(name, types, train[:examples], **more))

    def prepared(self, domain: Domain) -> PreparedDomain:
        return PreparedDomain(domain, self._encoder, self._settings)

    def auto(self, domain: PreparedDomain, texts: Sequence[Example]) -> Run:
        """As on a server that has been idle long enough to finish its study."""
        if self._settings.study:
            domain.referee.study(self.llm.answer).join()
        return run(domain, self.llm, texts, "auto")

    def engines(self, domain: PreparedDomain, texts: Sequence[Example]) -> list[float | None]:
        tagger, auto = run(domain, self.llm, texts, "tagger"), self.auto(domain, texts)
        asked = auto.consulted
        gain = auto.only(asked).f1 - tagger.only(asked).f1 if asked else None
        return [
            tagger.f1,
            auto.f1,
            100 * len(asked) / len(texts),
            gain,
            100 * auto.calibration_error,
        ]


def _remembered(encode: Callable[..., Any]) -> Callable[..., Any]:
    cached = cache(encode)
    return lambda pieces, context=(): cached(tuple(pieces), context)


def _with_mean(rows: Rows) -> Rows:
    listed = list(rows)
    columns = [[x for x in column if x is not None] for column in zip(*listed, strict=True)]
    yield from listed
    yield ["**Mean**", *(fmean(column) if column else None for column in columns[1:])]


def by_set(bench: Bench, pattern: str, examples: int | None = None) -> Rows:
    yield ["Set", *_AUTO]
    yield from _with_mean(
        [target.name, *bench.engines(bench.domain(target, examples), bench.texts(target))]
        for target in bench.targets(pattern)
    )


def few_examples(bench: Bench) -> Rows:
    yield ["`tagger`", "Definitions only", "First 10 examples"]
    yield from _with_mean(
        [
            target.name,
            *(
                run(bench.domain(target, count), bench.llm, bench.texts(target), "tagger").f1
                for count in (0, 10)
            ),
        ]
        for target in bench.targets("crossner-*")
    )


def llm_alone(bench: Bench) -> Rows:
    yield ["Set", "`llm`"]
    yield from _with_mean(
        [target.name, run(bench.domain(target), bench.llm, bench.texts(target), "llm").f1]
        for target in bench.targets("crossner-*")
    )


def titles(bench: Bench) -> Rows:
    [target] = bench.targets("mit-movie")
    sources = [bench.data / "source" / name for name in ("few-nerd-a", "sgd-media", "sgd-movies")]
    elsewhere = (example for source in sources for example in sample(source, "train", None))
    others = simulated.names_of(elsewhere, ["film", "movie name"])
    texts = bench.texts(target)
    entries = simulated.catalogue([*sample(target, "train", None), *texts], "title", others)
    yield ["`auto` on mit-movie", "Titles", "Other types"]
    for label, listed in (("No catalogue", None), (f"{len(entries):,} entries", entries)):
        domain = bench.domain(
            target, catalogues={"title": parse_catalogue(listed)} if listed else {}
        )
        scores = bench.auto(domain, texts).scorer.by_type()
        title = scores.pop("title")
        yield [label, 100 * title.f1, 100 * Score(*map(sum, zip(*scores.values(), strict=True))).f1]


def expect(bench: Bench) -> Rows:
    yield ["`tagger`", "Bare answers", "No hint", "With `expect`", "Hint right", "Hint wrong"]
    for target in bench.targets("multidogo-*"):
        domain, answers = bench.domain(target), simulated.bare_answers(bench.texts(target))
        asked = simulated.expectations(answers, list(domain.types))
        hints: list[Options] = [{"expect": name} for name in asked]
        plain, hinted = (run(domain, bench.llm, answers, "tagger", *h) for h in ([], [hints]))
        right = [at for at, answer in enumerate(answers) if answer.entities[0].type == asked[at]]
        wrong = sorted(set(range(len(answers))) - set(right))
        f1s = (part.f1 for part in (plain, hinted, hinted.only(right), hinted.only(wrong)))
        yield [target.name, len(answers), *f1s]


def retail(bench: Bench) -> Rows:
    domain = bench.prepared(push_sample(bench.store, "retail"))
    scorer = bench.auto(domain, read_examples(SAMPLES / "retail" / "test.jsonl")).scorer
    yield ["`auto`", "Mentions", "Precision", "Recall", "F1"]
    for name, score in (scorer.by_type() | {"**All**": scorer.micro()}).items():
        yield [name, score.gold, 100 * score.precision, 100 * score.recall, 100 * score.f1]


TABLES: dict[str, Callable[[Bench], Rows]] = {
    "crossner": lambda bench: by_set(bench, "crossner-*"),
    "care": lambda bench: by_set(bench, "[!c]*"),
    "few": few_examples,
    "ten": lambda bench: by_set(bench, "crossner-*", 10),
    "definitions": lambda bench: by_set(bench, "crossner-*", 0),
    "llm": llm_alone,
    "titles": titles,
    "expect": expect,
    "retail": retail,
}


def markdown(rows: Rows) -> str:
    def cell(value: object) -> str:
        return f"{value:.1f}" if isinstance(value, float) else "" if value is None else str(value)

    header, *body = (f"| {' | '.join(map(cell, row))} |" for row in rows)
    return "\n".join([header, "|---|" + "--:|" * (header.count("|") - 2), *body])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders `targets` and `source`")
    parser.add_argument("--split", default="dev", help="(dev)")
    parser.add_argument("--texts", type=int, help="a set (all)")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES, help="(all)")
    parser.add_argument("--no-study", action="store_true", help="`auto` as on a new version")
    parser.add_argument("--answers", type=Path, help="keeps the LLM's, so that a run can resume")
    parser.add_argument("--write", type=Path, help="a page with <!-- TABLE --> above each table")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        bench = Bench(arguments, folder)
        for name in arguments.tables:
            table = f"<!-- {name} -->\n{markdown(TABLES[name](bench))}\n"
            print(table, flush=True)
            if page := arguments.write:
                page.write_text(re.sub(rf"<!-- {name} -->\n(\|.*\n)*", table, page.read_text()))


if __name__ == "__main__":
    main()
