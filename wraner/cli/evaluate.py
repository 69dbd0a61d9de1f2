"""`wraner eval`"""

import json
import logging
from argparse import Namespace

from tqdm import tqdm

from wraner.cli import requests
from wraner.cli.tables import print_table
from wraner.domains.model import LabelledSpan
from wraner.evaluation.scores import Score, Scorer
from wraner.formats.examples import read_examples
from wraner.llm.prompt import type_piece
from wraner.results import Result

log = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    examples = read_examples(arguments.file)
    outcomes = requests.outcomes(arguments, (example.text for example in examples))
    results = []
    for outcome in tqdm(outcomes, total=len(examples), unit="text", leave=False, disable=None):
        if not isinstance(outcome, Result):
            raise outcome
        results.append(outcome)
    # The file may spell a type in another letter case than the domain does.
    spelling = {type_piece(s.type): s.type for example in examples for s in example.entities}
    spelling |= {type_piece(span.type): span.type for result in results for span in result.spans}
    scorer = Scorer()
    for example, result in zip(examples, results, strict=True):
        gold = (
            LabelledSpan(s.start, s.end, spelling[type_piece(s.type)]) for s in example.entities
        )
        scorer.add(gold, result.spans)
    if len({result.version for result in results}) > 1:
        log.warning("The domain changed during the run, so these scores mix its versions.")
    _report(scorer, results, arguments.json)


def _report(scorer: Scorer, results: list[Result], as_json: bool) -> None:
    last, micro, by_type = results[-1], scorer.micro(), scorer.by_type()
    if as_json:
        run = {"domain": last.domain, "version": last.version, "engine": last.engine}
        types = {name: score.to_json() for name, score in by_type.items()}
        print(json.dumps({**run, "texts": len(results), **micro.to_json(), "types": types}))
        return

    def row(name: str, score: Score) -> list[object]:
        shares = score.precision, score.recall, score.f1
        return [name, *(f"{100 * share:5.1f}" for share in shares), score.gold]

    print(f"{last.domain}, version {last.version}, engine {last.engine}, {len(results)} texts\n")
    header = ["type", "precision", "recall", "F1", "gold spans"]
    print_table([header, *(row(*item) for item in by_type.items()), row("(all)", micro)])
