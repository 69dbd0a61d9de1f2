"""The whole pipeline in the caller's process, with no server."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from wraner.deadline import Deadline
from wraner.domains.catalogues import parse_catalogue
from wraner.domains.checks import parse_examples, parse_types
from wraner.domains.shelf import PreparedDomains
from wraner.domains.store import Store
from wraner.errors import InvalidError, WranerError
from wraner.interface import Extracts
from wraner.llm.queue import LlmQueue
from wraner.models.loading import load_llm, prepare_llm
from wraner.options import Options
from wraner.results import Outcome
from wraner.service import Service
from wraner.settings import Settings


class Extractor(Extracts):
    """Takes the settings by name, such as ``store`` or ``k``. Threads may share one."""

    def __init__(self, **settings: Any) -> None:
        self._settings = Settings.load(**settings)
        self._store = Store(self._settings.store)
        self._service: Service | None = None
        self._lock = threading.Lock()

    def push(
        self,
        domain: str,
        types: Mapping[str, Any] | None = None,
        examples: Iterable[Mapping[str, Any]] | None = None,
        *,
        catalogues: Mapping[str, Iterable[str | Mapping[str, Any]] | None] | None = None,
        pins: Mapping[str, Any] | None = None,
        append: bool = False,
    ) -> int:
        """Store a new version of a domain, and return its number.

        `catalogues` maps a type to its entries: names, or maps with ``name``, ``aliases`` and
        ``id``. `pins` may hold ``engine``, ``k`` and ``llm``. In both, None removes what is there.
        """
        for part, given in {"types": types, "catalogues": catalogues, "pins": pins}.items():
            if not isinstance(given, Mapping | None):
                raise InvalidError(f"{part} must be a map, not {type(given).__name__}")
        records = ((f"example {at}", record) for at, record in enumerate(examples or ()))
        return self._store.push(
            domain,
            None if types is None else parse_types(list(types.items())),
            None if examples is None else parse_examples(records),
            catalogues={
                name: None if entries is None else parse_catalogue(entries)
                for name, entries in (catalogues or {}).items()
            },
            pins=pins,
            append=append,
        ).version

    def study(self, domain: str) -> None:
        """Learn now where `auto` gains from the LLM in this domain's latest version."""
        self._started(domain).study(domain)

    def close(self) -> None:
        with self._lock:
            service, self._service = self._service, None
        if service:
            service.close()
        self._store.database.close()

    def _outcomes(
        self, domain: str, texts: Iterable[str], options: Options, timeout_s: float | None
    ) -> Iterator[Outcome]:
        service = self._started(domain)
        deadline = Deadline.after(timeout_s)
        for text in texts:
            try:
                yield service.extract(domain, text, options, deadline)
            except WranerError as error:
                yield error

    def _started(self, domain: str) -> Service:
        with self._lock:
            if not self._service:
                # A mistyped name should not have to wait for a download.
                self._store.latest_version(domain)
                settings = self._settings
                self._service = Service(
                    PreparedDomains(self._store, settings),
                    {name: _lazy_llm(settings.for_llm(name)) for name in settings.llm_names},
                    study=settings.study,
                    refuse_when_full=False,
                )
            return self._service


def _lazy_llm(settings: Settings) -> LlmQueue:
    return LlmQueue(partial(load_llm, settings), partial(prepare_llm, settings))
