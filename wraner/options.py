"""The options of one request."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, cast, get_args

from wraner.errors import InvalidError

Engine = Literal["auto", "llm"]


class Options(TypedDict, total=False):
    """`types` keeps only spans of those types, and `min_score` those that score as much."""

    engine: Engine
    types: Sequence[str]
    min_score: float


def check_options(given: object) -> Options:
    """An option that is None counts as not given."""
    if not isinstance(given, Mapping):
        raise InvalidError('options must be a JSON object, such as {"engine": "llm"}')
    options = {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        if name == "engine":
            wanted, valid = " or ".join(get_args(Engine)), value in get_args(Engine)
        elif name == "types":
            wanted = "a list of one or more type names"
            valid = isinstance(value, list | tuple) and {type(item) for item in value} == {str}
        elif name == "min_score":
            wanted = "a number from 0 to 1"
            valid = type(value) is not bool and isinstance(value, int | float) and 0 <= value <= 1
        else:
            known = ", ".join(Options.__annotations__)
            raise InvalidError(f"unknown option {name!r:.80}; the options are {known}")
        if not valid:
            raise InvalidError(f"option {name} must be {wanted}, not {value!r:.80}")
    return cast(Options, options)
