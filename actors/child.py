"""Run a function in a child process, which ends when its parent does, however that happens.

If the child hangs or dies, the parent finds out and can go on.
"""

import contextlib
import json
import logging
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

import psutil

from pocketzero.awake import awake
from pocketzero.collector import collect_seldom
from pocketzero.engine.native.faults import on_hang
from pocketzero.engine.native.sources import adopt_engine_sources, engine_sources
from pocketzero.errors import UserError
from pocketzero.interrupts import repeat_lost_interrupts

PULSE = 1.0  # Seconds between a child's signs of life.
LONGEST_SILENCE = 60.0  # Seconds without a sign of life, after which a child counts as hung.
STOPPING = 5.0  # Seconds that a child gets to clear up.
KEPT_OUTPUT = 4000  # Bytes from the end of what a child has printed.
# The child uses its parent's module path, and never runs the parent's main script again.
START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from pocketzero.actors.child import serve; serve(int(sys.argv[2]))"
)

Send = Callable[[Any], object]


class Crashed(Exception):
    """A child has ended with no result, and through no mistake of the user."""

    def __init__(self, cause: str, details: str = "", status: int | None = None) -> None:
        super().__init__(cause)
        self.details, self.status = details, status


class Overdue(Crashed):
    """A child was ended because its time was up."""


@dataclass(frozen=True)
class _Outcome:
    value: Any = None
    error: Exception | None = None  # A user's mistake or a failed write.
    trace: str = ""  # The traceback of any other exception.


@dataclass(frozen=True)
class _Logged:
    level: int
    text: str


class Child[T]:
    """A process that calls `function(send, *arguments)`.

    `poll` passes whatever the function sends to `listener`.
    """

    def __init__(self, function: Callable[..., T], *arguments: Any, listener: Send) -> None:
        self._listener = listener
        self._inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._outcome: _Outcome | None = None
        self._heard = awake()
        self._is_interrupted = False
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        import_path = json.dumps([entry for entry in sys.path if isinstance(entry, str)])
        job = engine_sources(), function, arguments
        ours, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", START, import_path, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._output,
                pass_fds=[theirs.fileno()],
            )
        self._reader = threading.Thread(target=self._read, args=(ours, job), daemon=True)
        self._reader.start()

    def __enter__(self) -> Child[T]:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def poll(self, seconds: float = 0) -> bool:
        """Pass on the child's messages, waiting up to `seconds` for the first.

        Return whether the child has ended, has a result, or has been silent for too long.
        """
        has_ended = not self._reader.is_alive()
        with contextlib.suppress(queue.Empty):
            self._take(self._inbox.get(timeout=seconds))
            while True:
                self._take(self._inbox.get_nowait())
        return has_ended or self._outcome is not None or awake() > self._heard + LONGEST_SILENCE

    def result(self, is_overdue: Callable[[], bool] = lambda: False) -> T:
        """Wait for the function's value, and return it.

        Raise the function's UserError or OSError, or Crashed for any other failure. Kill the child
        and raise Overdue once `is_overdue()`.
        """
        while not self.poll(0.1):
            if is_overdue():
                self._kill()
                raise Overdue("its time was up")
        outcome = self._outcome
        if outcome is None:
            raise self._crash()
        if outcome.trace:
            raise Crashed(outcome.trace.splitlines()[-1], outcome.trace)
        if outcome.error:
            raise outcome.error
        value: T = outcome.value
        return value

    def interrupt(self) -> None:
        """Ask the child to clean up and end. Signal only once: a second would cut that short."""
        if not self._is_interrupted:
            self._process.terminate()
        self._is_interrupted = True

    def stop(self, seconds: float = STOPPING) -> None:
        """Interrupt the child. Kill it and its descendants unless it ends within `seconds`."""
        if self._outcome is None:
            self.interrupt()
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self._kill()
            self._process.wait()
        self._output.close()

    def _kill(self) -> None:
        kill_descendants(self._process.pid)
        self._process.kill()

    def _read(self, connection: Connection, job: object) -> None:
        with connection, contextlib.suppress(EOFError, OSError):
            connection.send(job)
            while True:
                self._inbox.put(connection.recv())

    def _take(self, message: Any) -> None:
        if isinstance(message, _Outcome):
            self._outcome = message
        elif isinstance(message, _Logged):
            logging.getLogger("pocketzero").log(message.level, message.text)
        elif message is not None:
            self._listener(message)
        self._heard = awake()

    def _crash(self) -> Crashed:
        try:
            status = self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._kill()
            return Crashed(f"it gave no sign of life for {LONGEST_SILENCE:g} seconds")
        size = self._output.seek(0, os.SEEK_END)
        self._output.seek(max(0, size - KEPT_OUTPUT))
        cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
        return Crashed(cause, self._output.read().decode(errors="replace"), status)


def kill_descendants(pid: int) -> None:
    """Kill a process's descendants.

    Those in sessions of their own are spared, such as the janitor that cleans up after Ray.
    """
    with contextlib.suppress(psutil.Error, ProcessLookupError):
        for member in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                if os.getsid(member.pid) == os.getsid(pid):
                    member.kill()
                else:
                    member.resume()  # It may be suspended with the rest.


class _Forwarder(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send(_Logged(record.levelno, record.getMessage()))


def serve(descriptor: int) -> NoReturn:
    """Run the parent's job, as the child's entry point.

    Ctrl-C and a lost terminal are ignored, since the parent decides what they mean.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    repeat_lost_interrupts(signal.SIGTERM)
    collect_seldom()
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    send_lock = threading.Lock()

    def send(message: object) -> None:
        with send_lock:
            connection.send(message)

    def vanish() -> NoReturn:
        kill_descendants(os.getpid())
        os._exit(0)  # A thread that hangs would hold up any other exit.

    def end(outcome: _Outcome) -> NoReturn:
        with contextlib.suppress(OSError):
            send(outcome)
        vanish()

    def follow_parent() -> None:
        with contextlib.suppress(OSError):
            while not connection.poll(PULSE):  # It becomes readable only when the parent ends.
                send(None)
        vanish()

    try:
        sources, function, arguments = connection.recv()
        adopt_engine_sources(sources)
        threading.Thread(target=follow_parent, daemon=True).start()
        on_hang(lambda fault: end(_Outcome(error=fault)))
        logging.getLogger("pocketzero").addHandler(_Forwarder(send))
        logging.getLogger("pocketzero").setLevel(logging.INFO)  # The parent filters further.
        end(_Outcome(value=function(send, *arguments)))
    except (UserError, OSError) as error:
        end(_Outcome(error=error))
    except BaseException:
        end(_Outcome(trace=traceback.format_exc()))
