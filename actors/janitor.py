"""Clear up after a driver that was killed. Ray's agents would linger, and so would its folder."""

import contextlib
import os
import shutil
import subprocess
import sys
import time

import psutil


def start_janitor(folder: str) -> subprocess.Popen[bytes]:
    """Start a process that kills Ray's leftovers and deletes `folder` once this process ends.

    The janitor acts when its input closes, which happens however this process ends.
    """
    command = [sys.executable, "-P", __file__, folder]
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _main(folder: str) -> None:
    """Wait for the driver's end, kill the processes whose HOME is `folder`, and delete it.

    The driver made the folder, so only its own Ray has it as a home.
    """
    sys.stdin.read()
    while found := [
        process
        for process in psutil.process_iter(["environ", "uids"])
        if (process.info["environ"] or {}).get("HOME") == folder
        and process.info["uids"].real == os.getuid()
    ]:
        for process in found:
            with contextlib.suppress(psutil.Error):
                process.kill()
        time.sleep(0.1)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _main(sys.argv[1])
