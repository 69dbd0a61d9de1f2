"""Turn pydantic's findings into one of our errors."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from wraner.errors import InvalidError


@contextmanager
def validating(what: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InvalidError(f"{what}: {'; '.join(problems)}") from None
