"""Settings of a server or an `Extractor`: arguments first, then ``WRANER_*`` variables."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
import psutil
from pydantic import BeforeValidator, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from wraner.validation import validating

SHIPPED_ADAPTER = Path(__file__).parent / "adapter"
DEFAULT_ENCODER = "FacebookAI/roberta-base"

Strategy = Literal["word", "sentence", "random"]
Precision = Literal["int8", "float32"]


def _default_threads() -> int:
    """Past eight threads, a model this small gains little."""
    cores = psutil.cpu_count(logical=False) or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
    return min(max(cores, 2), allowed, 8)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="WRANER_", env_ignore_empty=True, frozen=True)

    store: Annotated[str, BeforeValidator(os.fspath)] = Field(
        default_factory=lambda: platformdirs.user_data_dir("wraner") + "/store.db"
    )
    cache: Path = Field(default_factory=lambda: platformdirs.user_cache_path("wraner"))
    adapter: Path = SHIPPED_ADAPTER
    base: str | None = None
    precision: Precision = "int8"
    encoder: str = DEFAULT_ENCODER
    word_vectors: Path | None = None
    retrieval: Strategy = "word"
    k: int = Field(default=4, ge=0, le=32)
    threads: int = Field(default_factory=_default_threads, ge=1)

    @classmethod
    def load(cls, **given: Any) -> "Settings":
        with validating("bad setting"):
            return cls(**{name: value for name, value in given.items() if value is not None})

    def as_environment(self) -> dict[str, str]:
        """The variables from which another process loads the same settings."""
        values = self.model_dump(exclude_none=True)
        return {f"WRANER_{name.upper()}": str(value) for name, value in values.items()}
