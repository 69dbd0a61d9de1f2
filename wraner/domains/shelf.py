"""The prepared domains that a process holds, kept in step with the store."""

import threading
from concurrent.futures import Future
from typing import NamedTuple

from cachetools import LRUCache

from wraner.deadline import Deadline
from wraner.domains.prepared import PreparedDomain
from wraner.domains.store import Store
from wraner.errors import DeadlineError
from wraner.models.loading import load_encoder, load_word_vectors
from wraner.settings import Settings

_DOMAINS_HELD = 64


class _Slot(NamedTuple):
    """`previous` answers in place of a `future` that is not done by `patience`."""

    version: int
    future: Future[PreparedDomain]
    patience: Deadline
    previous: PreparedDomain | None


class PreparedDomains:
    """Prepares each version once, on a thread of its own, so other domains keep answering."""

    def __init__(self, store: Store, settings: Settings, patience_s: float | None = None) -> None:
        """After `patience_s` of work on a new version, requests get the old one meanwhile."""
        self._store = store
        self._encoder, self._word_vectors = load_encoder(settings), load_word_vectors(settings)
        self._settings = settings
        self._patience_s = patience_s
        self._slots: LRUCache[str, _Slot] = LRUCache(_DOMAINS_HELD)
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        self._encoder.encode([" warm", " up"] * 32)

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
            prepared = PreparedDomain(domain, self._encoder, self._settings, self._word_vectors)
            slot.future.set_result(prepared)
        except Exception as error:
            slot.future.set_exception(error)
