"""Run an outside program through the arena's protocol, as strictly as the arena does.

The referee must start at once, so this imports nothing that needs numpy.
"""

import contextlib
import json
import math
import os
import secrets
import select
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from pocketzero.arena.seats import Forfeit
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.settings import Clock
from pocketzero.engine.native.cache import cache_folder, mark_used
from pocketzero.engine.native.compiler import build, find_compiler
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import IllegalMove, Position
from pocketzero.errors import UserError

MAX_LINE = 65536
KEPT_ERRORS = 16384  # Bytes from the end of what a program writes to standard error in one turn.
PATIENCE = 10.0  # Extra seconds of wall time a turn, when only CPU time counts.
CPU_TICKS_MS = 20  # User and system time each come in ticks of 10 ms, so may show this much more.
MARK = "POCKETZERO_SEAT"  # An environment variable that tags a program and all that it starts.


class Late(Forfeit):
    """A forfeit on time."""


@dataclass(frozen=True)
class ProgramPlayer:
    game: Game
    program: tuple[str, ...] | str  # A command's words, or C++ source for a worker to build.
    label: str
    patient: bool = False  # Whether only its CPU time counts, so that a busy machine is no fault.
    outside = True

    @property
    def command(self) -> tuple[str, ...]:
        """Return the command that runs the program. Source is built as in the arena: no flags.

        Only clang gets flags, since it ignores the pragmas that stand for them.
        """
        if not isinstance(self.program, str):
            return self.program
        compiler = find_compiler()
        is_clang = compiler.defines("__clang__")
        flags = ["-O2", "-ffp-contract=off", *compiler.native] if is_clang else []
        return (str(build(Path(self.label).name, self.program, flags)),)

    def seat(self) -> "ProgramSeat":
        return ProgramSeat(self.command, self.game.clock, self.patient)


def split_command(text: str) -> tuple[str, ...]:
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise UserError(f"Cannot read the command '{text}': {error}.") from error
    if not words:
        raise UserError("A program's command is empty.")
    return words


class ProgramSeat:
    """Run a program in one process a game, on the arena's clock or the match's if it is longer."""

    def __init__(self, command: tuple[str, ...], clock: Clock, patient: bool = False) -> None:
        self._command, self._clock, self._patient = command, clock, patient
        self._process: subprocess.Popen[bytes] | None = None
        self._unread = b""
        self._opening = ""
        self._mark = secrets.token_hex(16)
        self._older: set[int] = set()  # The processes that existed before the program started.
        self.errors: list[bytes] = []  # Its standard error in each turn of the last game.

    def begin(self, seed: int, opening: Sequence[str] = (), varies: bool = False) -> None:
        self.end()
        if Path(self._command[0]).parent == cache_folder():  # So that a long match keeps it there.
            mark_used(Path(self._command[0]))
        self._opening = ",".join(map(json.dumps, opening))
        self.errors = []

    def move(self, position: Position, limit: Limit) -> Position:
        lines = position.prompt()
        allowed = self._clock.turn_ms
        if self._process is None:
            self._process = self._start(limit)
            lines = position.rules.intro(position.mover) + lines
            allowed = self._clock.first_ms
        if limit.ms < math.inf:
            allowed += max(0, limit.ms - self._clock.thinking_ms)
        reply = self._ask(self._process, lines, allowed)
        try:
            return position.play_reply(reply)
        except IllegalMove as error:
            raise Forfeit(str(error)) from error

    def end(self) -> None:
        if self._process:
            with self._process as process:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()
                self._take_errors(process)
            while strays := self._strays():
                for stray in strays:
                    with contextlib.suppress(psutil.Error):
                        stray.kill()
        self._process = None
        self._unread = b""

    def _start(self, limit: Limit) -> subprocess.Popen[bytes]:
        told = {"POCKETZERO_OPENING": self._opening}  # An exported bot heeds these.
        if limit.ms < math.inf:
            told["POCKETZERO_MS"] = str(limit.ms)
        self._older = set(psutil.pids())
        process = subprocess.Popen(
            self._command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=os.environ | told | {MARK: self._mark},
            process_group=0,
        )
        for pipe in (process.stdin, process.stderr):  # A program that never reads cannot hang us.
            assert pipe
            os.set_blocking(pipe.fileno(), False)
        return process

    def _ask(self, process: subprocess.Popen[bytes], lines: list[str], allowed_ms: float) -> str:
        """Send a turn's lines and return the reply. Raise Forfeit if none comes in time."""
        assert process.stdin and process.stdout and process.stderr
        used = _cpu_ms(process) if self._patient else 0
        pipes = [process.stdout, process.stderr]
        self.errors.append(b"")
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        deadline = time.monotonic() + allowed_ms / 1000
        if self._patient:
            deadline += PATIENCE
        while b"\n" not in self._unread:
            if len(self._unread) > MAX_LINE:
                raise Forfeit(f"It printed a line of over {MAX_LINE} bytes.")
            left = deadline - time.monotonic()
            ready = select.select(pipes, [], [], max(0, left))[0]
            if process.stderr in ready and not self._take_errors(process):
                pipes.pop()
            if process.stdout in ready:
                if not (chunk := process.stdout.read(MAX_LINE)):
                    raise Forfeit("It ended without an answer.")
                self._unread += chunk
            elif left <= 0:
                raise Late(f"It gave no answer within {allowed_ms:g} ms.")
        if self._patient:
            took = _cpu_ms(process) - used
            if took > allowed_ms + CPU_TICKS_MS:
                raise Late(f"It computed for {took:.0f} ms, and has {allowed_ms:g}.")
        line, self._unread = self._unread.split(b"\n", 1)
        return line.decode(errors="replace").removesuffix("\r")

    def _take_errors(self, process: subprocess.Popen[bytes]) -> bool:
        """Add pending standard error to this turn's `errors`. Return whether there was any."""
        assert process.stderr
        if chunk := process.stderr.read(MAX_LINE):
            self.errors[-1] = (self.errors[-1] + chunk)[-KEPT_ERRORS:]
        return bool(chunk)

    def _strays(self) -> list[psutil.Process]:
        """List the processes that the program has started outside its process group."""
        strays = []
        for pid in set(psutil.pids()) - self._older:
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.environ().get(MARK) == self._mark:
                    strays.append(process)
        return strays


def _cpu_ms(process: subprocess.Popen[bytes]) -> float:
    return 1000 * float(sum(psutil.Process(process.pid).cpu_times()[:2]))
