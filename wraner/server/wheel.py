"""The Triton inside the `nvidia-pytriton` wheel, laid out so that it serves our models."""

import importlib.util
import os
import platform
import shutil
import sys
import sysconfig
from pathlib import Path

from wraner.errors import WranerError

_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


class TritonWheel:
    def __init__(self) -> None:
        package = importlib.util.find_spec("pytriton")
        if not package or not package.origin:
            raise WranerError(
                f"Triton is not installed ({platform.system()}, Python {_PYTHON}). It comes with "
                'pip install ".[server]" on Linux with glibc 2.35 and Python 3.11 or 3.12. '
                "Elsewhere, serve from WSL 2 or a Linux container, or leave out --server: "
                "`wraner extract`, `wraner eval` and `wraner.Extractor` need no Triton."
            )
        self._root = Path(package.origin).parent / "tritonserver"
        self.program = self._root / "bin/tritonserver"
        self._libraries = [self._root.parents[1] / "nvidia_pytriton.libs", _python_library_folder()]

    def lay_out(self, folder: Path) -> None:
        """Fill ``backends`` and ``models``. The models are a copy, since Python writes there."""
        backend = folder / "backends/python"
        shutil.copytree(self._root / "backends/python", backend)
        stub = self._root / "python_backend_stubs" / _PYTHON / "triton_python_backend_stub"
        # A link, so that it runs even where the temporary folder is mounted noexec.
        (backend / stub.name).symlink_to(stub)
        shutil.copytree(Path(__file__).parent / "model_repository", folder / "models")

    def environment(self) -> dict[str, str]:
        """The stub embeds Python, and takes its environment from the first python3 on the path."""

        def first(name: str, *folders: Path) -> str:
            return os.pathsep.join(filter(None, [*map(str, folders), os.environ.get(name)]))

        return {
            "LD_LIBRARY_PATH": first("LD_LIBRARY_PATH", *self._libraries),
            "PATH": first("PATH", Path(sys.executable).parent),
        }


def _python_library_folder() -> Path:
    library = f"libpython{_PYTHON}.so.1.0"
    folder = Path(sysconfig.get_config_var("LIBDIR"))
    multiarch = sysconfig.get_config_var("MULTIARCH") or ""
    for candidate in (folder, folder / multiarch, Path(sys.base_prefix, "lib")):
        if (candidate / library).exists():
            return candidate
    raise WranerError(
        f"Triton needs {library}, which this Python lacks. On Debian or Ubuntu, run "
        f"`apt install libpython{_PYTHON}`; otherwise use a Python built with --enable-shared."
    )
