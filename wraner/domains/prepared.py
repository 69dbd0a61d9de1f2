"""Domains made ready to answer from. All of it is derived from the store, and lives in memory."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future

from cachetools import LRUCache

from wraner.arrays import Floats
from wraner.domains.model import Domain
from wraner.domains.store import Store
from wraner.llm.backend import Question
from wraner.llm.drafter import Drafter
from wraner.retrieval.index import ExampleIndex, WordEmbedder
from wraner.settings import Settings
from wraner.text.passages import example_passages

_DOMAINS_HELD = 64


class PreparedDomain:
    def __init__(self, domain: Domain, embedder: WordEmbedder, settings: Settings) -> None:
        self.name, self.version, self.types = domain.name, domain.version, domain.types
        self._embedder = embedder
        self._k = settings.k
        self._drafter = Drafter(domain.types)
        # Copies of one example would take several of the prompt's few places.
        passages = list(
            dict.fromkeys(p for example in domain.examples for p in example_passages(example))
        )

        def word_vectors() -> Iterator[Floats]:
            for passage in passages:
                vectors = embedder.embed(passage.pieces)
                self._drafter.learn(passage, vectors)
                yield vectors

        self._index = ExampleIndex(passages, word_vectors(), settings.retrieval)
        self._drafter.fit()

    def question(self, pieces: Sequence[str]) -> Question:
        if not self._index.passages:
            return Question(self.types, [], pieces)
        vectors = self._embedder.embed(pieces)
        examples = [self._index.passages[at] for at in self._index.retrieve(vectors, self._k)]
        return Question(self.types, examples, pieces, self._drafter.draft(vectors))


class PreparedDomains:
    """Prepares each version once, on a thread of its own, so other domains keep answering."""

    def __init__(self, store: Store, embedder: WordEmbedder, settings: Settings) -> None:
        self._store = store
        self._embedder = embedder
        self._settings = settings
        self._held: LRUCache[str, tuple[int, Future[PreparedDomain]]] = LRUCache(_DOMAINS_HELD)
        self._lock = threading.Lock()

    def latest(self, name: str) -> Future[PreparedDomain]:
        """The store is asked each time: a request made after a push sees that push."""
        with self._lock:
            version = self._store.latest_version(name)
            held_version, future = self._held.get(name) or (0, Future())
            if held_version != version or (future.done() and future.exception()):
                future = Future()
                self._held[name] = version, future
                work = name, version, future
                threading.Thread(target=self._prepare, args=work, daemon=True).start()
            return future

    def _prepare(self, name: str, version: int, future: Future[PreparedDomain]) -> None:
        try:
            domain = self._store.get(name, version)
            future.set_result(PreparedDomain(domain, self._embedder, self._settings))
        except Exception as error:
            future.set_exception(error)
