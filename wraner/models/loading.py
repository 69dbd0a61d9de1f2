"""From settings to models that run. PyTorch is needed only when one must be converted."""

import hashlib
import json
import os
import sys
from functools import partial
from pathlib import Path
from subprocess import PIPE, Popen

from wraner.arrays import Floats, Ints
from wraner.errors import InvalidError, WranerError, from_coded
from wraner.llm.local import LocalLlm
from wraner.llm.runtime import OnnxLlama
from wraner.models.cache import converted, source_key
from wraner.models.onnx_session import open_session
from wraner.retrieval.encoder import EncoderEmbedder
from wraner.retrieval.index import WordEmbedder
from wraner.settings import Settings
from wraner.text.tokens import PieceTokenizer

# Raise these when a conversion's output changes.
_ENCODER_FORMAT, _LLM_FORMAT = "1", "1"


def load_embedder(settings: Settings) -> WordEmbedder:
    if settings.word_vectors:
        from wraner.retrieval.static import StaticEmbedder  # gensim is slow to import.

        return StaticEmbedder.load(settings.word_vectors)
    folder = prepare_encoder(settings)
    session = open_session(folder, settings.threads)

    def forward(ids: Ints) -> Floats:
        states: Floats = session.run(None, {"ids": ids})[0]
        return states

    return EncoderEmbedder(PieceTokenizer.load(folder), forward)


def load_llm(settings: Settings) -> LocalLlm:
    folder = prepare_llm(settings)
    return LocalLlm(OnnxLlama(folder, settings.threads), PieceTokenizer.load(folder))


def prepare_encoder(settings: Settings) -> Path:
    key = [_ENCODER_FORMAT, source_key(settings.encoder)]
    return converted(settings.cache, "encoder", key, partial(_convert, "encoder", settings))


def prepare_llm(settings: Settings) -> Path:
    digests = [
        hashlib.sha256(_adapter_file(settings, name)).hexdigest()
        for name in ("adapter_config.json", "adapter_model.safetensors")
    ]
    key = [_LLM_FORMAT, source_key(base_name(settings)), *digests, settings.precision]
    return converted(settings.cache, "llm", key, partial(_convert, "llm", settings))


def base_name(settings: Settings) -> str:
    try:
        config = json.loads(_adapter_file(settings, "adapter_config.json"))
        return settings.base or str(config["base_model_name_or_path"])
    except (ValueError, KeyError, TypeError):
        raise InvalidError(f"{settings.adapter}/adapter_config.json names no base model") from None


def _adapter_file(settings: Settings, name: str) -> bytes:
    try:
        return (settings.adapter / name).read_bytes()
    except OSError as error:
        raise InvalidError(f"cannot read {settings.adapter / name}: {error.strerror}") from None


def _convert(kind: str, settings: Settings, target: Path) -> None:
    command = [sys.executable, "-P", "-m", "wraner.models.convert", kind, str(target)]
    environment = os.environ | settings.as_environment()
    with Popen(command, env=environment, stdin=PIPE, stdout=PIPE, text=True) as process:
        report = "".join(process.stdout or ())
        status = process.wait()
    if status:
        unnamed = WranerError(f"converting the {kind} failed with status {status}")
        raise from_coded(report.strip()) or unnamed
