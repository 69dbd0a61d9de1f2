"""Ask a domain the texts of a split, through the pipeline that serves, and score the answers."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from wraner import Result, pipeline
from wraner.deadline import Deadline
from wraner.domains.model import Example
from wraner.domains.prepared import PreparedDomain
from wraner.evaluation.scores import Scorer
from wraner.llm.backend import Llm, Pair, Question
from wraner.models.loading import load_llm, prepare_llm
from wraner.options import Engine, Options
from wraner.settings import Settings


class RememberingLlm:
    """Answers each question once. With a file of `answers`, a run that was stopped resumes."""

    def __init__(self, settings: Settings, answers: Path | None = None) -> None:
        self.local, self._name, self._file = load_llm(settings), prepare_llm(settings).name, answers
        lines = answers.read_text().splitlines() if answers and answers.exists() else []
        self._answers = dict(map(json.loads, lines))

    def answer(self, question: Question) -> list[Pair]:
        asked = json.dumps([self._name, question._replace(draft=())])
        key = hashlib.sha256(asked.encode()).hexdigest()
        if key not in self._answers:
            self._answers[key] = self.local.answer(question)
            if self._file:
                with self._file.open("a") as file:
                    print(json.dumps([key, self._answers[key]]), file=file)
        return [Pair(*pair) for pair in self._answers[key]]


class Run(NamedTuple):
    examples: Sequence[Example]
    results: Sequence[Result]

    def only(self, numbers: Sequence[int]) -> "Run":
        return Run([self.examples[at] for at in numbers], [self.results[at] for at in numbers])

    @property
    def scorer(self) -> Scorer:
        scorer = Scorer()
        for example, result in zip(*self, strict=True):
            scorer.add(example.entities, result.spans)
        return scorer

    @property
    def f1(self) -> float:
        return 100 * self.scorer.micro().f1

    @property
    def consulted(self) -> list[int]:
        return [at for at, result in enumerate(self.results) if result.engine != "tagger"]

    @property
    def calibration_error(self) -> float:
        """Over the spans returned, in ten bins of equal width."""
        scores, right = [], []
        for example, result in zip(*self, strict=True):
            scores += [span.score for span in result.spans]
            right += [(s.start, s.end, s.type) in example.entities for s in result.spans]
        bins = np.minimum(np.array(scores) * 10, 9).astype(int)
        return np.abs(np.bincount(bins, np.array(scores) - right)).sum() / max(len(scores), 1)


def run(
    domain: PreparedDomain,
    llm: Llm,
    examples: Sequence[Example],
    engine: Engine,
    hints: Iterable[Options] = repeat({}),
) -> Run:
    results = []
    bar = tqdm(examples, f"{domain.name}, {engine}", leave=False, unit="text")
    for (text, _), options in zip(bar, hints, strict=False):
        results.append(
            pipeline.extract(domain, llm, text, {**options, "engine": engine}, Deadline())
        )
        if results[-1].fallback:
            raise SystemExit(f"auto had to do without the LLM: {results[-1].fallback}")
    return Run(examples, results)
