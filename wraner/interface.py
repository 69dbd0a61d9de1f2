"""The calls that `Client` and `Extractor` share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self, Unpack, overload

from wraner.limits import check_many
from wraner.options import Options, check_options
from wraner.results import Outcome, Result, settle


class Extracts(ABC):
    def extract(
        self, domain: str, text: str, *, timeout_s: float | None = None, **options: Unpack[Options]
    ) -> Result:
        return self.extract_many(domain, [text], timeout_s=timeout_s, **options)[0]

    @overload
    def extract_many(
        self,
        domain: str,
        texts: Iterable[str],
        *,
        return_errors: Literal[False] = False,
        timeout_s: float | None = None,
        **options: Unpack[Options],
    ) -> list[Result]: ...

    @overload
    def extract_many(
        self,
        domain: str,
        texts: Iterable[str],
        *,
        return_errors: Literal[True],
        timeout_s: float | None = None,
        **options: Unpack[Options],
    ) -> list[Outcome]: ...

    def extract_many(
        self,
        domain: str,
        texts: Iterable[str],
        *,
        return_errors: bool = False,
        timeout_s: float | None = None,
        **options: Unpack[Options],
    ) -> list[Any]:
        """One result a text, in order. With `return_errors`, an error takes its text's place."""
        outcomes = self._outcomes(domain, check_many(texts), check_options(options), timeout_s)
        return settle(outcomes, return_errors)

    @abstractmethod
    def _outcomes(
        self, domain: str, texts: Iterable[str], options: Options, timeout_s: float | None
    ) -> Iterator[Outcome]: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
