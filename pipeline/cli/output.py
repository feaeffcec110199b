"""Standard output and error for a command that must outlive its terminal or its pipe."""

import contextlib
import io
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TextIO

from pocketzero.passwords import without_passwords


class _Stream(io.TextIOBase):
    """A stream whose writes never wait for a slow reader, and never fail for a lost one."""

    def __init__(self, stream: TextIO, writer: Executor) -> None:
        self._stream, self._writer = stream, writer

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding

    def isatty(self) -> bool:
        return self._stream.isatty()

    def write(self, text: str) -> int:
        with contextlib.suppress(RuntimeError):  # A library may keep it beyond the command's end.
            self._writer.submit(self._deliver, without_passwords(text))
        return len(text)

    def _deliver(self, text: str) -> None:
        try:
            self._stream.write(text.encode(self.encoding, "backslashreplace").decode(self.encoding))
            self._stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


@contextlib.contextmanager
def lasting_output() -> Iterator[None]:
    """Ignore SIGHUP, and keep a slow or lost reader of the output from stopping the command."""
    with (
        contextlib.ExitStack() as restoring,
        ThreadPoolExecutor(1) as writer,  # One thread keeps the order between the two streams.
        contextlib.redirect_stdout(_Stream(sys.stdout, writer)),
        contextlib.redirect_stderr(_Stream(sys.stderr, writer)),
    ):
        previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
        restoring.callback(signal.signal, signal.SIGHUP, previous_handler)
        yield
