"""What `extract` and `eval` share: a server or this process, fed a few texts at a time."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import islice

import wraner
from wraner.cli.arguments import given_settings
from wraner.errors import InvalidError
from wraner.interface import Extracts
from wraner.options import Options, check_options
from wraner.results import Outcome

_TEXTS_AT_ONCE = 4


def extractor(arguments: Namespace) -> Extracts:
    settings = given_settings(arguments)
    if arguments.server and settings:
        raise InvalidError(f"with --server, the server's own settings apply: {', '.join(settings)}")
    return wraner.Client(arguments.server) if arguments.server else wraner.Extractor(**settings)


def options(arguments: Namespace) -> Options:
    return check_options({name: getattr(arguments, name, None) for name in Options.__annotations__})


def outcomes(arguments: Namespace, texts: Iterable[str | InvalidError]) -> Iterator[Outcome]:
    """A bad text gives its error. Any other error would only repeat, and is raised."""
    chosen, remaining = options(arguments), iter(texts)
    with extractor(arguments) as source:
        # A fault in the domain's name or the options is not blamed on every text.
        source.extract(arguments.name, "", **chosen)
        while batch := list(islice(remaining, _TEXTS_AT_ONCE)):
            readable = [text for text in batch if isinstance(text, str)]
            results = iter(
                source.extract_many(arguments.name, readable, return_errors=True, **chosen)
            )
            for text in batch:
                outcome = next(results) if isinstance(text, str) else text
                if not isinstance(outcome, wraner.Result | InvalidError):
                    raise outcome
                yield outcome
