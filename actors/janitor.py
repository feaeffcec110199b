"""Clear up after a driver that was killed. Ray's agents would linger, and so would its folder."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterable

import psutil


def start_janitor(folder: str, processes: Iterable[psutil.Process]) -> subprocess.Popen[bytes]:
    """It acts when its input closes, which happens however this process ends."""
    command = [sys.executable, "-P", __file__, folder, *(str(process.pid) for process in processes)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _main(folder: str, *pids: str) -> None:
    # psutil remembers when each process began, so it never kills another that took over its id.
    watched = [process for process in psutil.process_iter() if str(process.pid) in pids]
    sys.stdin.read()
    for process in watched:
        with contextlib.suppress(psutil.Error):
            process.kill()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main(*sys.argv[1:])
