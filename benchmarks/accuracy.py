"""Strict F1 of the LLM engine on labelled sets, and what quantisation costs it."""

from statistics import fmean

from tqdm import tqdm

from benchmarks.targets import pushed, sample, target_parser
from wraner import pipeline
from wraner.cli.tables import print_table
from wraner.deadline import Deadline
from wraner.domains.prepared import PreparedDomain
from wraner.evaluation.scores import Scorer
from wraner.llm.align import align
from wraner.llm.backend import Llm, Pair, Question
from wraner.llm.local import LocalLlm
from wraner.models.loading import base_name, load_embedder, load_llm
from wraner.settings import Settings


class Remembering:
    """Answers each question once, for the full score and for the comparison alike."""

    def __init__(self, llm: Llm) -> None:
        self._llm = llm
        self._answers: dict[str, list[Pair]] = {}

    def answer(self, question: Question) -> list[Pair]:
        if repr(question) not in self._answers:
            self._answers[repr(question)] = self._llm.answer(question)
        return self._answers[repr(question)]


class Unquantised:
    """The quantised answer is its draft, which saves passes and changes no answer."""

    def __init__(self, settings: Settings, quantised: LocalLlm, drafts: Llm) -> None:
        import torch

        from benchmarks.unquantised import TorchLlama, in_bfloat16
        from wraner.models.merge import merged_llama

        torch.set_num_threads(settings.threads)
        runtime = TorchLlama(in_bfloat16(merged_llama(base_name(settings), settings.adapter)))
        self._llm = LocalLlm(runtime, quantised.prompts.tokenizer, guess_limit=200)
        self._drafts = drafts

    def answer(self, question: Question) -> list[Pair]:
        draft = align(question.pieces, self._drafts.answer(question), question.draft)
        return self._llm.answer(question._replace(draft=draft))


def main() -> None:
    parser = target_parser(__doc__, None)
    parser.add_argument("--examples", type=int, help="give a domain only this many (all)")
    parser.add_argument(
        "--unquantised", type=int, default=0, metavar="N", help="also N texts a set in bfloat16"
    )
    arguments = parser.parse_args()
    with pushed(arguments.sets, arguments.examples) as (settings, store):
        embedder, local = load_embedder(settings), load_llm(settings)
        llm = Remembering(local)
        columns: dict[str, tuple[Llm, int | None]] = {"F1": (llm, None)}
        if count := arguments.unquantised:
            columns[f"first {count}"] = llm, count
            columns["in bfloat16"] = Unquantised(settings, local, llm), count
        rows = {}
        for target in arguments.sets:
            domain = PreparedDomain(store.get(target.name), embedder, settings)
            texts = sample(target, arguments.split, arguments.texts)
            rows[target.name] = []
            for engine, count in columns.values():
                scorer = Scorer()
                for text, gold in tqdm(texts[:count], target.name, unit="text"):
                    scorer.add(gold, pipeline.extract(domain, engine, text, {}, Deadline()).spans)
                rows[target.name].append(100 * scorer.micro().f1)
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    table = [[name, *(f"{f1:.2f}" for f1 in row)] for name, row in rows.items()]
    print_table([[arguments.split, *columns], *table])


if __name__ == "__main__":
    main()
