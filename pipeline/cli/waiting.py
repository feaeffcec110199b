"""The sign that a command shows once it has been silent for a second."""

import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from pocketzero.awake import awake
from pocketzero.waits import heading, present_wait

SILENCE = 1.0  # Seconds.
TICK = 0.2  # Seconds.


class _Sign:
    """A line on a terminal that counts the seconds, and gives way to all other output."""

    def __init__(self, terminal: TextIO, until_output: bool) -> None:
        self._terminal, self._until_output = terminal, until_output
        self._silent_since: float | None = awake()  # None while the sign must stay away.
        self._width = 0  # Of what is on the terminal now.
        self.lock = threading.RLock()

    def tick(self) -> None:
        with self.lock:
            seconds = 0 if self._silent_since is None else awake() - self._silent_since
            if seconds >= SILENCE:
                text = f"{heading(present_wait() or 'working')} {int(seconds)} s"
                self._draw(f"\r{text:{self._width}}")
                self._width = max(self._width, len(text))

    def give_way(self, ends_a_line: bool) -> None:
        """Clear the line for other output. The sign returns only at the start of a line."""
        with self.lock:
            if self._width:
                self._draw(f"\r{' ' * self._width}\r")
                self._width = 0
            self._silent_since = awake() if ends_a_line and not self._until_output else None

    def _draw(self, text: str) -> None:
        self._terminal.write(text)
        self._terminal.flush()


class _Watched:
    """A stream that clears the sign before each write."""

    def __init__(self, stream: TextIO, sign: _Sign) -> None:
        self._stream, self._sign = stream, sign

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":
            self._sign.give_way(ends_a_line=False)
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._sign.lock:
            if text:
                self._sign.give_way(text.endswith("\n"))
            return self._stream.write(text)


@contextmanager
def sign_of_waits(until_output: bool = False) -> Iterator[None]:
    """Show a sign on standard error, which is a terminal. A server shows it only `until_output`."""
    sign = _Sign(sys.stderr, until_output)
    stdout: Any = _Watched(sys.stdout, sign)
    stderr: Any = _Watched(sys.stderr, sign)
    try:
        with redirect_stdout(stdout), redirect_stderr(stderr), _ticking(sign.tick):
            yield
    finally:
        sign.give_way(ends_a_line=False)


@contextmanager
def lines_for_waits() -> Iterator[None]:
    """Print a plain line on standard error for each named wait that lasts a second."""
    name, since = "", awake()

    def tick() -> None:
        nonlocal name, since
        if present_wait() != name:
            name, since = present_wait(), awake()
        elif name and awake() - since >= SILENCE:
            print(heading(name), file=sys.stderr, flush=True)
            since = math.inf

    with _ticking(tick):
        yield


@contextmanager
def _ticking(tick: Callable[[], None]) -> Iterator[None]:
    stop = threading.Event()

    def serve() -> None:
        with suppress(OSError):  # The terminal may be lost.
            while not stop.wait(TICK):
                tick()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
