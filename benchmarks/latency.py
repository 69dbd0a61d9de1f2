"""One request at a time: wraner over gRPC beside its peers in this process, taking turns.

The peers get finished prompts, so only wraner's time includes retrieval and a network hop.
"""

import re
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median, quantiles
from typing import Any

from tokenizers import Tokenizer
from tqdm import tqdm

from benchmarks.peers import LlamaCpp, Transformers, write_gguf
from benchmarks.targets import pushed, sample, target_parser
from benchmarks.unquantised import HAS_BFLOAT16, in_fastest_floats
from wraner import Client, Result, pipeline
from wraner.cli.tables import print_table
from wraner.deadline import Deadline
from wraner.domains.prepared import PreparedDomain
from wraner.evaluation.scores import Scorer
from wraner.llm.backend import Pair, Question
from wraner.llm.prompt import END_OF_LINE, PromptBuilder, type_piece
from wraner.models.loading import base_name, load_encoder
from wraner.models.merge import merged_llama
from wraner.server.addresses import Addresses
from wraner.server.supervisor import Server
from wraner.settings import Settings
from wraner.text.tokens import PieceTokenizer

_OURS = "wraner over gRPC"
# Lets the threads of the runtime before stop spinning.
_PAUSE_S = 0.1


class PeerLlm:
    """A peer as the pipeline's LLM. Only its generating is timed."""

    def __init__(self, peer: LlamaCpp | Transformers, folder: Path, config: Any) -> None:
        self._peer = peer
        self._room = config.max_position_embeddings
        self._prompts = PromptBuilder(PieceTokenizer.load(folder), config.bos_token_id)
        self._decoder = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.seconds = 0.0

    def answer(self, question: Question) -> list[Pair]:
        types, examples, pieces, _, hints = question
        head, body = self._prompts.fitted(types, examples, pieces, self._room, hints)
        [stop] = self._prompts.tokenizer.encode(END_OF_LINE)
        most = 16 + 3 * len(self._prompts.question(pieces))
        started = time.perf_counter()
        tokens = self._peer.generate([*head, *body], stop, most)
        self.seconds += time.perf_counter() - started
        names = {type_piece(name): name for name in types}
        pairs = re.findall(r'\["([^"]*)","([^"]*)"\]', self._decoder.decode(tokens))
        return [Pair(mention, names[name], 1) for mention, name in pairs if name in names]


def load_peers(settings: Settings, folder: Path, flash_only: bool) -> dict[str, PeerLlm]:
    llama = merged_llama(base_name(settings), settings.adapter)
    peers: dict[str, LlamaCpp | Transformers] = {}
    for kind in ("Q8_0", "BF16" if HAS_BFLOAT16 else "F16"):
        path = write_gguf(llama, kind, folder / f"{kind}.gguf")
        for flash in [True] if flash_only else [False, True]:
            name = f"llama.cpp {kind}" + ", flash attention" * flash
            peers[name] = LlamaCpp(path, settings.threads, flash)
    peers["transformers"] = Transformers(in_fastest_floats(llama), settings.threads)
    source = Path(llama.name_or_path)
    return {name: PeerLlm(peer, source, llama.config) for name, peer in peers.items()}


def timed(engine: Client | PeerLlm, domain: PreparedDomain, text: str) -> tuple[Result, float]:
    time.sleep(_PAUSE_S)
    if isinstance(engine, PeerLlm):
        engine.seconds = 0
        return pipeline.extract(domain, engine, text, {"engine": "llm"}, Deadline()), engine.seconds
    started = time.perf_counter()
    return engine.extract(domain.name, text, engine="llm"), time.perf_counter() - started


def main() -> None:
    parser = target_parser(__doc__, 8)
    parser.add_argument("--flash-only", action="store_true", help="of llama.cpp's two attentions")
    arguments = parser.parse_args()
    times: dict[str, list[float]] = defaultdict(list)
    scorers: dict[str, Scorer] = defaultdict(Scorer)
    with (
        pushed(arguments.sets) as (settings, store),
        tempfile.TemporaryDirectory() as folder,
        Server(settings, Addresses(grpc_port=0, http_port=0, metrics_port=0)) as server,
        Client(server.addresses.grpc) as client,
    ):
        engines = {_OURS: client, **load_peers(settings, Path(folder), arguments.flash_only)}
        encoder = load_encoder(settings)
        for target in arguments.sets:
            domain = PreparedDomain(store.get(target.name), encoder, settings)
            for engine in engines.values():
                timed(engine, domain, "Hello")  # Fills each prefix cache with the definitions.
            for text, gold in tqdm(sample(target, arguments.split, arguments.texts), target.name):
                for name, engine in engines.items():
                    result, seconds = timed(engine, domain, text)
                    times[name].append(1000 * seconds)
                    scorers[name].add(gold, result.spans)
    rows = [[f"{len(times[_OURS])} texts", "median ms", "p90 ms", "times ours", "F1"]]
    for name, ms in times.items():
        p90, ratio = quantiles(ms, n=10)[-1], median(ms) / median(times[_OURS])
        f1 = 100 * scorers[name].micro().f1
        rows.append([name, f"{median(ms):.0f}", f"{p90:.0f}", f"{ratio:.1f}", f"{f1:.1f}"])
    print_table(rows)


if __name__ == "__main__":
    main()
