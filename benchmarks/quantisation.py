"""What 8 bits cost the engine `llm`: the same questions, decoded in floats by transformers."""

from pathlib import Path
from statistics import fmean

import torch

from benchmarks.runs import RememberingLlm, run
from benchmarks.targets import pushed, sample, target_parser
from benchmarks.unquantised import TorchLlama, in_fastest_floats
from wraner.cli.tables import print_table
from wraner.domains.prepared import PreparedDomain
from wraner.llm.align import align
from wraner.llm.backend import Pair, Question
from wraner.llm.local import LocalLlm
from wraner.models.loading import base_name, load_encoder
from wraner.models.merge import merged_llama
from wraner.settings import Settings


class Unquantised:
    """The quantised answer is its draft, which saves passes and changes no answer."""

    def __init__(self, settings: Settings, quantised: RememberingLlm) -> None:
        torch.set_num_threads(settings.threads)
        runtime = TorchLlama(in_fastest_floats(merged_llama(base_name(settings), settings.adapter)))
        self._llm = LocalLlm(runtime, quantised.local.prompts.tokenizer, guess_limit=200)
        self._quantised = quantised

    def answer(self, question: Question) -> list[Pair]:
        draft = align(question.pieces, self._quantised.answer(question), question.draft)
        return self._llm.answer(question._replace(draft=draft))


def main() -> None:
    parser = target_parser(__doc__, 60)
    parser.add_argument("--answers", type=Path, help="as for benchmarks.accuracy")
    arguments = parser.parse_args()
    rows = {}
    with pushed(arguments.sets) as (settings, store):
        encoder, quantised = load_encoder(settings), RememberingLlm(settings, arguments.answers)
        llms = quantised, Unquantised(settings, quantised)
        for target in arguments.sets:
            domain = PreparedDomain(store.get(target.name), encoder, settings)
            texts = sample(target, arguments.split, arguments.texts)
            rows[target.name] = [run(domain, llm, texts, "llm").f1 for llm in llms]
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    table = [[name, *(f"{f1:.2f}" for f1 in row)] for name, row in rows.items()]
    print_table([[arguments.split, "8 bits", "unquantised"], *table])


if __name__ == "__main__":
    main()
