"""Domains made ready to answer from. All of it is derived from the store, and lives in memory."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from cachetools import LRUCache

from wraner.arrays import Floats
from wraner.deadline import Deadline
from wraner.domains.model import Domain
from wraner.domains.store import Store
from wraner.errors import DeadlineError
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


class _Slot(NamedTuple):
    """`previous` answers in place of a `future` that is not done by `patience`."""

    version: int
    future: Future[PreparedDomain]
    patience: Deadline
    previous: PreparedDomain | None


class PreparedDomains:
    """Prepares each version once, on a thread of its own, so other domains keep answering."""

    def __init__(
        self,
        store: Store,
        embedder: WordEmbedder,
        settings: Settings,
        patience_s: float | None = None,
    ) -> None:
        """After `patience_s` of work on a new version, requests get the old one meanwhile."""
        self._store = store
        self._embedder = embedder
        self._settings = settings
        self._patience_s = patience_s
        self._slots: LRUCache[str, _Slot] = LRUCache(_DOMAINS_HELD)
        self._lock = threading.Lock()

    def latest(self, name: str, deadline: Deadline) -> PreparedDomain:
        _, future, patience, previous = self._slot(name)
        try:
            return future.result((min(patience, deadline) if previous else deadline).seconds_left())
        except TimeoutError:
            if previous:
                return previous
            raise DeadlineError(f"the examples of {name!r} are still being indexed") from None

    def _slot(self, name: str) -> _Slot:
        """The store is asked each time: a request made after a push sees that push."""
        with self._lock:
            version = self._store.latest_version(name)
            slot = self._slots.get(name)
            failed = slot and slot.future.done() and slot.future.exception()
            if slot and slot.future.done() and not failed:
                slot = slot._replace(previous=slot.future.result())
            if not slot or failed or slot.version != version:
                patience = Deadline.after(self._patience_s)
                slot = _Slot(version, Future(), patience, slot.previous if slot else None)
                threading.Thread(target=self._prepare, args=(name, slot), daemon=True).start()
            self._slots[name] = slot
            return slot

    def _prepare(self, name: str, slot: _Slot) -> None:
        try:
            domain = self._store.get(name, slot.version)
            slot.future.set_result(PreparedDomain(domain, self._embedder, self._settings))
        except Exception as error:
            slot.future.set_exception(error)
