"""`wraner finetune`"""

from argparse import Namespace
from pathlib import Path

import yaml

from wraner.errors import InvalidError
from wraner.finetune.recipe import load_recipe


def run(arguments: Namespace) -> None:
    recipe = load_recipe(arguments.recipe, dict(map(_override, arguments.set)))
    output = arguments.output or Path("runs", Path(arguments.recipe).stem)
    # After the recipe is checked, since PyTorch takes seconds to load.
    from wraner.finetune.trainer import finetune

    finetune(recipe, arguments.data, output)
    print(output / "adapter")


def _override(text: str) -> tuple[str, object]:
    try:
        key, value = text.split("=", 1)
        return key, yaml.safe_load(value)
    except (ValueError, yaml.YAMLError):
        raise InvalidError(f"--set takes KEY=VALUE, with the value in YAML, not {text!r}") from None
