"""`wraner eval`"""

import json
import logging
from argparse import Namespace
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from tqdm import tqdm

from wraner.cli import requests
from wraner.cli.inputs import Line
from wraner.cli.tables import print_table
from wraner.domains.model import Example, LabelledSpan
from wraner.errors import InvalidError
from wraner.evaluation.scores import Score, Scorer
from wraner.formats.examples import read_examples
from wraner.interface import Extracts
from wraner.llm.prompt import type_piece
from wraner.options import Options
from wraner.results import Result

if TYPE_CHECKING:
    from wraner.extractor import Extractor

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    examples, options = read_examples(arguments.file), requests.options(arguments)
    if arguments.study_first and arguments.server:
        raise InvalidError("--study-first is for this process; a server studies by itself")
    with requests.extractor(arguments) as source:
        if arguments.study_first:
            cast("Extractor", source).study(arguments.name)
        results = _results(source, arguments.name, examples, options)
        joint = [at for at, result in enumerate(results) if result.engine == "tagger+llm"]
        doubtful = [examples[at] for at in joint]
        alone = _results(source, arguments.name, doubtful, options | {"engine": "tagger"})
    if len({result.version for result in [*results, *alone]}) > 1:
        log.warning("The domain changed during the run, so these scores mix its versions.")
    helped = _scored(doubtful, [results[at] for at in joint]).micro().f1
    summary = {
        "domain": results[-1].domain,
        "version": results[-1].version,
        "engine": options.get("engine", "default"),
        "texts": len(results),
        "llm_share": sum(result.engine != "tagger" for result in results) / len(results),
        "llm_gain": helped - _scored(doubtful, alone).micro().f1 if joint else None,
        "fallbacks": sum(result.fallback is not None for result in results),
    }
    (_print_json if arguments.json else _print_report)(summary, _scored(examples, results))


def _results(
    source: Extracts, domain: str, examples: Sequence[Example], options: Options
) -> list[Result]:
    lines = (Line(example.text, {}) for example in examples)
    outcomes = requests.outcomes(source, domain, lines, options)
    results = []
    for outcome in tqdm(outcomes, total=len(examples), unit="text", leave=False, disable=None):
        if not isinstance(outcome, Result):
            raise outcome
        results.append(outcome)
    return results


def _scored(examples: Sequence[Example], results: Sequence[Result]) -> Scorer:
    # The file may spell a type in another letter case than the domain does.
    spelling = {type_piece(s.type): s.type for example in examples for s in example.entities}
    spelling |= {type_piece(span.type): span.type for result in results for span in result.spans}
    scorer = Scorer()
    for example, result in zip(examples, results, strict=True):
        gold = (
            LabelledSpan(s.start, s.end, spelling[type_piece(s.type)]) for s in example.entities
        )
        scorer.add(gold, result.spans)
    return scorer


def _print_json(summary: dict[str, Any], scorer: Scorer) -> None:
    types = {name: score.to_json() for name, score in scorer.by_type().items()}
    print(json.dumps({**summary, **scorer.micro().to_json(), "types": types}))


def _print_report(summary: dict[str, Any], scorer: Scorer) -> None:
    def row(name: str, score: Score) -> list[object]:
        shares = score.precision, score.recall, score.f1
        return [name, *(f"{100 * share:5.1f}" for share in shares), score.gold]

    print("{domain}, version {version}, engine {engine}, {texts} texts".format_map(summary))
    notes = [f"{summary['llm_share']:.0%} of the texts reached the LLM"]
    if summary["llm_gain"] is not None:
        notes.append(f"on those, {100 * summary['llm_gain']:+.1f} F1 against the tagger alone")
    if summary["fallbacks"]:
        notes.append(f"{summary['fallbacks']} had to do without it")
    print("; ".join(notes), end="\n\n")
    header = ["type", "precision", "recall", "F1", "gold spans"]
    rows = [row(*item) for item in scorer.by_type().items()]
    print_table([header, *rows, row("(all)", scorer.micro())])
