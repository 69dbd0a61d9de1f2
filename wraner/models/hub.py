"""Find a pretrained model's files: in a folder, in the Hugging Face cache, or on the hub."""

import os
from pathlib import Path

from wraner.errors import InvalidError, NotFoundError

# Configuration, tokenizer and safetensors only: never a pickle, and never the model's own code.
_FILES = ["*.json", "*.safetensors", "*.model", "*.txt"]


def model_folder(name: str) -> Path:
    """Downloads what the cache lacks. With no network, the hub client uses the cache as it is."""
    folder = Path(name) if Path(name).is_dir() else _download(name)
    for needed in ("config.json", "tokenizer.json", "*.safetensors"):
        if not any(folder.glob(needed)):
            raise InvalidError(f"the model {name!r} has no {needed}")
    return folder


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_FILES, ignore_patterns=["*/*"]))
    except Exception as error:  # The hub client raises its HTTP library's errors as well.
        raise NotFoundError(
            f"cannot get the model {name!r}. Check the name and the network, or name a folder "
            f"that holds the model ({type(error).__name__}: {error})"
        ) from error
