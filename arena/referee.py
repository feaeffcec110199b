"""Run an outside program through the arena's protocol, as strictly as the arena does."""

import contextlib
import json
import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from pocketzero.arena.players import Forfeit
from pocketzero.engine.game import Game
from pocketzero.engine.player import Limit
from pocketzero.engine.rules import IllegalMove, Position
from pocketzero.engine.settings import Clock

MAX_LINE = 65536
PATIENCE = 10.0  # Seconds.


class Late(Forfeit):
    pass


@dataclass(frozen=True)
class ProgramPlayer:
    game: Game
    command: tuple[str, ...]
    label: str
    patient: bool = False  # Whether only its CPU time counts, so that a busy machine is no fault.
    outside = True

    def seat(self) -> "ProgramSeat":
        return ProgramSeat(self.command, self.game.clock, self.patient)


class ProgramSeat:
    """One process a game. It has the arena's time, or more if the match gives more."""

    def __init__(self, command: tuple[str, ...], clock: Clock, patient: bool) -> None:
        self._command, self._clock, self._patient = command, clock, patient
        self._process: subprocess.Popen[bytes] | None = None
        self._unread, self._opening = b"", ""

    def begin(self, seed: int, opening: Sequence[str] = ()) -> None:
        self.end()
        self._opening = ",".join(map(json.dumps, opening))

    def move(self, position: Position, limit: Limit) -> Position:
        lines, allowed = position.prompt(), self._clock.turn_ms
        if self._process is None:
            self._process = self._start(limit)
            lines, allowed = position.rules.intro(position.mover) + lines, self._clock.first_ms
        if limit.ms < math.inf:
            allowed += max(0, limit.ms + self._clock.margin_ms - self._clock.turn_ms)
        reply = self._ask(self._process, lines, allowed)
        try:
            return position.play_reply(reply)
        except IllegalMove as error:
            raise Forfeit(str(error)) from error

    def end(self) -> None:
        if self._process:
            with self._process as process, contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
        self._process, self._unread = None, b""

    def _start(self, limit: Limit) -> subprocess.Popen[bytes]:
        told = {"POCKETZERO_OPENING": self._opening}  # An exported bot heeds these.
        if limit.ms < math.inf:
            told["POCKETZERO_MS"] = str(limit.ms)
        return subprocess.Popen(
            self._command,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | told,
            process_group=0,
        )

    def _ask(self, process: subprocess.Popen[bytes], lines: list[str], allowed_ms: float) -> str:
        assert process.stdin and process.stdout
        used = _cpu_ms(process) if self._patient else 0
        os.set_blocking(process.stdin.fileno(), False)  # A program that never reads cannot hang us.
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write("".join(f"{line}\n" for line in lines).encode())
        deadline = time.monotonic() + allowed_ms / 1000 + PATIENCE * self._patient
        while b"\n" not in self._unread:
            if len(self._unread) > MAX_LINE:
                raise Forfeit(f"It printed a line of over {MAX_LINE} bytes.")
            if not select.select([process.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                raise Late(f"It gave no answer within {allowed_ms:g} ms.")
            if not (chunk := process.stdout.read(MAX_LINE)):
                raise Forfeit("It ended without an answer.")
            self._unread += chunk
        if self._patient and (took := _cpu_ms(process) - used) > allowed_ms:
            raise Late(f"It computed for {took:.0f} ms, and has {allowed_ms:g}.")
        line, self._unread = self._unread.split(b"\n", 1)
        return line.decode(errors="replace").removesuffix("\r")


def _cpu_ms(process: subprocess.Popen[bytes]) -> float:
    return 1000 * float(sum(psutil.Process(process.pid).cpu_times()[:2]))
