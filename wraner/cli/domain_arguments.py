"""The grammar of `wraner domain push`. It imports nothing heavy, so that `--help` is instant."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import get_args

from wraner.options import Engine

PINS = "engine", "k", "llm"


def add_push_arguments(push: ArgumentParser) -> None:
    push.add_argument("name", metavar="NAME")
    push.add_argument("--types", type=Path, metavar="FILE", help="JSON or YAML definitions")
    push.add_argument(
        "--examples", type=Path, action="extend", nargs="+", metavar="FILE", help="JSON Lines"
    )
    push.add_argument("--append", action="store_true", help="add to the parts, not replace them")

    catalogues = push.add_argument_group("catalogues (each flag may be repeated)")
    catalogues.add_argument(
        "--catalog",
        type=_catalogue,
        action="append",
        default=[],
        metavar="[TYPE=]FILE",
        help="one entry a line, or a CSV or TSV file whose headers name types, aliases and id",
    )
    catalogues.add_argument(
        "--column",
        type=_column,
        action="append",
        default=[],
        metavar="HEADER=ROLE",
        help="read a column as a type's name, aliases, id or ignore",
    )
    catalogues.add_argument(
        "--remove-catalog", action="append", default=[], metavar="TYPE", help="drop a catalogue"
    )

    pins = push.add_argument_group("pins (what the domain uses in place of the server's settings)")
    pins.add_argument("--engine", dest="pin_engine", choices=get_args(Engine))
    pins.add_argument("--pin-k", "--k", type=int, metavar="K", help="examples in a prompt")
    pins.add_argument("--llm", dest="pin_llm", metavar="NAME", help="one of the server's --llms")
    pins.add_argument("--unpin", action="append", default=[], choices=PINS, help="may be repeated")


def _catalogue(given: str) -> tuple[str | None, Path]:
    name, separator, file = given.partition("=")
    if not separator:
        return None, Path(given)
    if not name.strip() or not file:
        raise ArgumentTypeError("write TYPE=FILE")
    # A shell leaves a tilde after "=" as it is.
    return name, Path(file).expanduser()


def _column(given: str) -> tuple[str, str]:
    header, _, role = given.rpartition("=")
    if not header.strip() or not role.strip():
        raise ArgumentTypeError("write HEADER=ROLE, such as SKU=id")
    return header, role
