"""Adapter folders, and which pretrained model each belongs to."""

import hashlib
import json
from pathlib import Path

from wraner.errors import InvalidError
from wraner.settings import SHIPPED_ENCODER_ADAPTER


def adapter_base(adapter: Path) -> str:
    try:
        return str(json.loads(_read(adapter / "adapter_config.json"))["base_model_name_or_path"])
    except (ValueError, KeyError, TypeError):
        raise InvalidError(f"{adapter}/adapter_config.json names no base model") from None


def adapter_digests(adapter: Path) -> list[str]:
    needed = [adapter / "adapter_config.json", adapter / "adapter_model.safetensors"]
    files = dict.fromkeys([*needed, *sorted(adapter.glob("*.safetensors"))])
    return [hashlib.sha256(_read(file)).hexdigest() for file in files]


def encoder_source(encoder: str | None, adapter: Path | None) -> tuple[str, Path | None]:
    """The encoder and its adapter. Only another encoder than the shipped adapter's has none."""
    if adapter is None and encoder not in (None, adapter_base(SHIPPED_ENCODER_ADAPTER)):
        return str(encoder), None
    adapter = adapter or SHIPPED_ENCODER_ADAPTER
    return encoder or adapter_base(adapter), adapter


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InvalidError(f"cannot read {path}: {error.strerror}") from None
