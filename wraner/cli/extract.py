"""`wraner extract`"""

import sys
from argparse import Namespace

from wraner.cli import requests
from wraner.errors import InvalidError
from wraner.formats.texts import read_texts
from wraner.results import Result, outcome_line


def run(arguments: Namespace) -> int:
    if (arguments.text is None) == (arguments.input is None):
        raise InvalidError("give either a TEXT or --input FILE")
    if arguments.text is not None:
        with requests.extractor(arguments) as source:
            result = source.extract(arguments.name, arguments.text, **requests.options(arguments))
        print(outcome_line(result))
        return 0
    failures = 0
    for outcome in requests.outcomes(arguments, read_texts(arguments.input)):
        print(outcome_line(outcome), flush=True)
        failures += not isinstance(outcome, Result)
    if failures:
        print(f'{failures} of the lines failed; each has an "error" in its place', file=sys.stderr)
    return int(failures > 0)
