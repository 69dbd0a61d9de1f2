"""`wraner extract`"""

import sys
from argparse import Namespace

from wraner.cli import requests
from wraner.cli.inputs import read_lines
from wraner.errors import InvalidError
from wraner.results import Result, outcome_line


def run(arguments: Namespace) -> int:
    if (arguments.text is None) == (arguments.input is None):
        raise InvalidError("give either a TEXT or --input FILE")
    options, failures = requests.options(arguments), 0
    with requests.extractor(arguments) as source:
        if arguments.text is not None:
            print(outcome_line(source.extract(arguments.name, arguments.text, **options)))
            return 0
        for outcome in requests.outcomes(
            source, arguments.name, read_lines(arguments.input), options
        ):
            print(outcome_line(outcome), flush=True)
            failures += not isinstance(outcome, Result)
    if failures:
        print(f'{failures} of the lines failed; each has an "error" in its place', file=sys.stderr)
    return int(failures > 0)
