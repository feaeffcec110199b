"""The signs that a command shows while it waits, and that they leave its output as it was."""

import contextlib
import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support import COMMAND, TESTS, run

HEAPS = TESTS / "games" / "heaps.hpp"


@pytest.fixture
def slow_compiler():
    """Return the variables for a first compilation, which takes two seconds and then fails."""
    script = 'case "$*" in *-dM*) exec g++ "$@";; *) sleep 2; echo "error: no"; exit 1;; esac'
    return {"CXX": shlex.join(["sh", "-c", script, "sh"]), "POCKETZERO_CACHE": str(Path.cwd())}


def test_a_terminal_shows_the_first_compilation_and_then_only_the_commands_output(slow_compiler):
    ours, theirs = pty.openpty()
    words = [*COMMAND, "perft", HEAPS, "--depth", "1"]
    seen = b""
    with subprocess.Popen(words, stdout=theirs, stderr=theirs, env=os.environ | slow_compiler):
        os.close(theirs)
        with contextlib.suppress(OSError):  # This is how a terminal ends.
            while data := os.read(ours, 4096):
                seen += data
    os.close(ours)
    assert re.search(rb"\rCompiling heaps\.\.\. \d+ s *\r +\rpocketzero: heaps does not", seen)


@pytest.mark.parametrize(
    ("words", "first"),
    [
        (["train", f"game={HEAPS}", "device=cpu"], "Compiling heaps...\n"),
        (["perft", HEAPS, "--depth", "1"], "pocketzero: heaps does not compile"),
    ],
)
def test_only_a_run_tells_a_pipe_of_a_compilation(slow_compiler, words, first):
    assert run(*words, env=slow_compiler, status=2).stderr.startswith(first)
