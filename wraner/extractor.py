"""The whole pipeline in the caller's process, with no server."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wraner import pipeline
from wraner.deadline import Deadline
from wraner.domains.checks import parse_examples, parse_types
from wraner.domains.prepared import PreparedDomains
from wraner.domains.store import Store
from wraner.errors import WranerError
from wraner.interface import Extracts
from wraner.llm.backend import Llm
from wraner.models.loading import load_embedder, load_llm
from wraner.options import Options
from wraner.results import Outcome
from wraner.settings import Settings


class Extractor(Extracts):
    """Takes the settings by name, such as ``store`` or ``k``. Threads may share one."""

    def __init__(self, **settings: Any) -> None:
        self._settings = Settings.load(**settings)
        self._store = Store(self._settings.store)
        self._models: tuple[PreparedDomains, Llm] | None = None
        self._lock = threading.Lock()

    def push(
        self,
        domain: str,
        types: Mapping[str, str] | None = None,
        examples: Iterable[Mapping[str, Any]] | None = None,
        *,
        append: bool = False,
    ) -> int:
        """Store a new version of a domain, and return its number."""
        records = ((f"example {at}", record) for at, record in enumerate(examples or ()))
        return self._store.push(
            domain,
            None if types is None else parse_types(list(types.items())),
            None if examples is None else parse_examples(records),
            append=append,
        ).version

    def close(self) -> None:
        self._models = None
        self._store.database.close()

    def _outcomes(
        self, domain: str, texts: Iterable[str], options: Options, timeout_s: float | None
    ) -> Iterator[Outcome]:
        domains, llm = self._loaded(domain)
        deadline = Deadline.after(timeout_s)
        prepared = domains.latest(domain, deadline)
        for text in texts:
            try:
                yield pipeline.extract(prepared, llm, text, options, deadline)
            except WranerError as error:
                yield error

    def _loaded(self, domain: str) -> tuple[PreparedDomains, Llm]:
        with self._lock:
            if not self._models:
                # A mistyped name should not have to wait for a download.
                self._store.latest_version(domain)
                embedder = load_embedder(self._settings)
                domains = PreparedDomains(self._store, embedder, self._settings)
                self._models = domains, load_llm(self._settings)
            return self._models
