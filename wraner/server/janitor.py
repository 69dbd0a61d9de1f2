"""A small process that outlives the server just long enough to clean up after it.

Its standard input is a pipe from `wraner serve`, which closes however that process ends,
SIGKILL included. The pipe carries the number of Triton's process group.
"""

import contextlib
import os
import shutil
import signal
import sys
from pathlib import Path


def clean_up(folder: Path, group: str) -> None:
    if group:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(int(group), signal.SIGKILL)
    for region in Path("/dev/shm").glob(f"{folder.name}*"):  # noqa: S108
        region.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    # A service manager signals every process at once, and this one has to be the last to go.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    clean_up(Path(sys.argv[1]), sys.stdin.read())
