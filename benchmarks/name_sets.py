"""F1 of the name-set tasks: ENR (strict), ENI (partial) and ENC+t (type), as in SemEval-2013."""

from pathlib import Path

from tqdm import tqdm

from benchmarks.targets import pushed, sample, target_parser
from wraner import Extractor, Result
from wraner.cli.tables import print_table
from wraner.evaluation.name_scores import NameScorer, Scheme, TypedName
from wraner.options import Engine

_SCHEMES: dict[str, Scheme] = {"ENR": "strict", "ENI": "partial", "ENC+t": "type"}


def answers(
    extractor: Extractor, domain: str, text: str, gold: list[TypedName], engine: Engine
) -> dict[str, Result]:
    """ENI's names are ENR's, and its scheme ignores their types, so one request serves both."""
    found = extractor.extract(domain, text, engine=engine, task="typed_names")
    typed = extractor.extract(domain, text, engine=engine, names=[name.text for name in gold])
    return {"ENR": found, "ENI": found, "ENC+t": typed}


def rows(
    extractor: Extractor, target: Path, split: str, texts: int | None, engine: Engine
) -> list[list[object]]:
    scorers = {task: NameScorer(scheme) for task, scheme in _SCHEMES.items()}
    consulted = dict.fromkeys(scorers, 0)
    examples = sample(target, split, texts)
    for text, spans in tqdm(examples, target.name, unit="text"):
        gold = [TypedName(text[span.start : span.end], span.type) for span in spans]
        for task, result in answers(extractor, target.name, text, gold, engine).items():
            if result.fallback:
                raise SystemExit(f"auto had to do without the LLM: {result.fallback}")
            scorers[task].add(
                gold, (TypedName(name.text, name.type) for name in result.names or ())
            )
            consulted[task] += result.engine != "tagger"
    return [
        [
            *(target.name, task, _SCHEMES[task]),
            *(f"{f1:.3f}" for f1 in (s.micro().f1, s.macro_over_texts(), s.macro_over_types())),
            f"{consulted[task] / len(examples):.0%}",
        ]
        for task, s in scorers.items()
    ]


def main() -> None:
    parser = target_parser(__doc__, None)
    parser.add_argument("--examples", type=int, default=200, help="a domain has this many (200)")
    parser.add_argument("--engine", default="auto", help="(auto)")
    arguments = parser.parse_args()
    table: list[list[object]] = [
        [arguments.split, "task", "scheme", "micro", "macro, texts", "macro, types", "to the LLM"]
    ]
    with (
        pushed(arguments.sets, arguments.examples) as (settings, _),
        Extractor(store=settings.store, study=False) as extractor,
    ):
        for target in arguments.sets:
            # In the background, the study would make the scores depend on timing.
            if arguments.engine == "auto":
                extractor.study(target.name)
            table += rows(extractor, target, arguments.split, arguments.texts, arguments.engine)
    print_table(table)


if __name__ == "__main__":
    main()
