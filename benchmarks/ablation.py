"""Compare adapters without the grammar, so that their own faults show. Meant for a GPU.

Each text is asked three times: as in serving, with the types in reverse order, and with every
second type taken out of the list and the examples.
"""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import torch
from tokenizers import Tokenizer

from benchmarks.targets import sample, target_parser
from wraner.cli.tables import print_table
from wraner.evaluation.scores import Score
from wraner.formats.types import read_types
from wraner.llm.align import align
from wraner.llm.backend import Pair, Question
from wraner.llm.prompt import END_OF_LINE, PromptBuilder, type_piece
from wraner.models.adapters import encoder_source
from wraner.models.loading import base_name
from wraner.models.merge import merged_llama
from wraner.models.torch_encoder import TorchEncoder
from wraner.retrieval.encoder import RETRIEVAL_LAYER
from wraner.retrieval.index import ExampleIndex
from wraner.settings import Settings
from wraner.text.passages import Passage, example_passages
from wraner.text.tokens import PieceTokenizer

_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_AT_ONCE, _ANSWER_TOKENS = 300, 160


class FreeLlm:
    def __init__(self, settings: Settings) -> None:
        self._llama = merged_llama(base_name(settings), settings.adapter).to(_DEVICE).bfloat16()
        folder = Path(self._llama.name_or_path)
        self._vocabulary = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._prompts = PromptBuilder(PieceTokenizer.load(folder), self._llama.config.bos_token_id)

    def answers(self, questions: Sequence[Question]) -> list[list[Pair]]:
        """Types are as the model spells them. An answer that is not JSON counts as empty."""
        end = self._prompts.tokenizer.encode(END_OF_LINE)[-1]
        texts = []
        for at in range(0, len(questions), _AT_ONCE):
            parts = (self._prompts.fitted(*q[:3], 4096) for q in questions[at : at + _AT_ONCE])
            rows = [[*head, *body] for head, body in parts]
            width = max(map(len, rows))
            ids = torch.tensor([[-1] * (width - len(row)) + row for row in rows], device=_DEVICE)
            written = self._llama.generate(
                ids.clamp(min=0),
                attention_mask=ids >= 0,
                max_new_tokens=_ANSWER_TOKENS,
                do_sample=False,
                eos_token_id=end,
                pad_token_id=end,
            )
            texts += self._vocabulary.decode_batch(written[:, width:].tolist())
        return list(map(_pairs, texts))


def _pairs(answer: str) -> list[Pair]:
    try:
        return [Pair(str(mention), str(name), 1) for mention, name in json.loads(answer)]
    except (ValueError, TypeError):
        return []


def _questions(
    encoder: TorchEncoder, settings: Settings, target: Path, queries: Sequence[Passage]
) -> list[Question]:
    types = read_types(target / "types.json")
    examples = [p for example in sample(target, "train", None) for p in example_passages(example)]
    encoded = encoder.encode_many([passage.pieces for passage in [*examples, *queries]])
    vectors = [words[:, RETRIEVAL_LAYER].cpu().numpy() for words in encoded]
    index = ExampleIndex(examples, vectors[: len(examples)], settings.retrieval)
    return [
        Question(types, [examples[at] for at in index.retrieve(words, settings.k)], query.pieces)
        for query, words in zip(queries, vectors[len(examples) :], strict=True)
    ]


def _halved(question: Question) -> Question:
    types = dict(list(question.types.items())[::2])
    examples = [
        Passage(pieces, tuple(mention for mention in mentions if mention.type in types))
        for pieces, mentions in question.examples
    ]
    return question._replace(types=types, examples=examples)


def _measures(llm: FreeLlm, asked: Sequence[Question], queries: Sequence[Passage]) -> list[float]:
    turned = [q._replace(types=dict(reversed(list(q.types.items())))) for q in asked]
    halved = list(map(_halved, asked))
    answers = llm.answers([*asked, *turned, *halved])
    plain, reordered, fewer = (answers[at * len(asked) :][: len(asked)] for at in range(3))
    counts: Counter[str] = Counter()
    for query, pairs in zip(queries, plain, strict=True):
        gold = {(m.start, m.end, type_piece(m.type)) for m in query.mentions}
        found = {mention[:3] for mention in align(query.pieces, pairs, ())}
        counts.update(correct=len(gold & found), predicted=len(pairs), gold=len(gold))

    def unoffered(question: Question, answers: Sequence[list[Pair]]) -> float:
        offered = set(map(type_piece, question.types))
        return fmean([pair.type not in offered for pairs in answers for pair in pairs] or [0])

    changed = fmean(one != other for one, other in zip(plain, reordered, strict=True))
    return [Score(**counts).f1, unoffered(asked[0], plain), unoffered(halved[0], fewer), changed]


@torch.inference_mode()
def main() -> None:
    arguments = target_parser(__doc__, 100).parse_args()
    settings = Settings.load()
    encoder = TorchEncoder(*encoder_source(settings.encoder, settings.encoder_adapter)).to(_DEVICE)
    llm, rows = FreeLlm(settings), {}
    for target in arguments.sets:
        texts = sample(target, arguments.split, arguments.texts)
        queries = [passage for example in texts for passage in example_passages(example)]
        rows[target.name] = _measures(llm, _questions(encoder, settings, target, queries), queries)
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    header = [arguments.split, "F1", "% not offered", "% with half the types", "% changed by order"]
    print_table([header, *([name, *(f"{100 * x:.1f}" for x in row)] for name, row in rows.items())])


if __name__ == "__main__":
    main()
