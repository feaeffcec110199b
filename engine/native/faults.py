"""Turn a game's exceptions and endless loops into errors that name the game and the position.

bindings/barrier.hpp is the C++ side.
"""

import json
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from ctypes import CDLL, c_bool, c_char_p, c_int32
from pathlib import Path
from typing import Any

from pocketzero.errors import UserError

HANG_SECONDS = 10  # A call into the engine that shows no progress for this long has hung.
LONGEST_GAME = 10_000  # Plies, as in include/pocketzero/watch.hpp.
LONGEST_PLACE = 10_000  # Characters of a position that a message shows.
ADVICE = "`pocketzero check-game` plays under the sanitizers, and may name the line."


class GameFault(UserError):
    """A game's own code has thrown, crashed or hung, or one of its games never ends."""


class Barrier:
    """Watches the calls into one compiled library for exceptions and hangs."""

    def __init__(self, game: str, library: CDLL) -> None:
        self._game = game
        self._calls = c_int32.in_dll(library, "pz_calls")
        self._failures = c_int32.in_dll(library, "pz_failures")
        self._take_failure = library.pz_take_failure
        self._take_failure.restype = c_char_p
        self._take_heartbeat = library.pz_take_heartbeat
        self._take_heartbeat.restype = c_bool
        self._silent_seconds = 0
        self._polled_at = time.monotonic()
        self._given_up = 0  # The calls that hang, and were reported.

    def check(self, result: Any, *_: object) -> Any:
        """Pass on a call's result, or raise what it threw. This is a ctypes `errcheck`."""
        if not self._failures.value:
            return result
        if failure := self._take_failure():
            place = _places.get(threading.get_ident())
            text = f"{self._game} {failure.decode(errors='replace')}"
            raise GameFault(_with_place(text, place))
        return result

    def require_progress(self) -> None:
        """Raise GameFault after HANG_SECONDS of silence within a call.

        It counts polls, at most one a second, so time spent suspended does not count.
        """
        if time.monotonic() < self._polled_at + 1:
            return
        self._polled_at = time.monotonic()
        if self._take_heartbeat() or self._calls.value <= self._given_up:
            self._silent_seconds = 0
            return
        self._silent_seconds += 1
        if self._silent_seconds >= HANG_SECONDS:
            self._given_up = self._calls.value
            self._silent_seconds = 0
            text = f"{self._game} hangs: its code spent over {HANG_SECONDS} seconds on one position"
            places = list(_places.values())
            raise GameFault(_with_place(text, places[0] if places else None))


_barriers: dict[Path, Barrier] = {}  # By the library's file.
_places: dict[int, Callable[[], str]] = {}  # By thread.


def barrier_of(game: str, path: Path, library: CDLL) -> Barrier:
    """Return a library's one barrier, however often it is loaded.

    A second one would find each heartbeat already taken, and report a hang.
    """
    return _barriers.setdefault(path, Barrier(game, library))


def position_line(setup: str, moves: Sequence[str]) -> str:
    """Return a position as a line of a positions file."""
    return json.dumps({"setup": setup, "moves": moves} if setup else {"moves": moves})


@contextmanager
def located(place: Callable[[], str]) -> Iterator[None]:
    """Let a fault on this thread name its position. `place` returns that as a `position_line`."""
    _places[threading.get_ident()] = place
    try:
        yield
    finally:
        _places.pop(threading.get_ident(), None)


def _with_place(text: str, place: Callable[[], str] | None) -> str:
    line = place() if place else ""
    if not line or len(line) > LONGEST_PLACE:
        return f"{text}. {ADVICE}"
    return f"{text}, at or in the search from this position:\n{line}\n{ADVICE}"


def require_progress() -> None:
    """Raise GameFault if any thread hangs in a game's code. Call this about once a second."""
    for barrier in list(_barriers.values()):
        barrier.require_progress()


def on_hang(end_process: Callable[[GameFault], object]) -> None:
    """Start a watchdog that calls `end_process` if any thread hangs in a game's code.

    A thread that hangs in C++ only ends with its process.
    """

    def watch() -> None:
        try:
            while True:
                time.sleep(1)
                require_progress()
        except GameFault as fault:
            end_process(fault)

    threading.Thread(target=watch, daemon=True).start()


def in_background[T](function: Callable[[], T]) -> Future[T]:
    """Call a function on a thread that does not hold up the process's exit."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def await_watched(futures: Sequence[Future[Any]]) -> None:
    """Wait for some threads. Raise the first error, or GameFault if one hangs in a game's code."""
    while True:
        done, waiting = wait(futures, timeout=1, return_when=FIRST_EXCEPTION)
        for future in done:
            future.result()
        if not waiting:
            return
        require_progress()


def watched[T](function: Callable[[], T]) -> T:
    """Call a function on a thread, and raise GameFault if it hangs in a game's code.

    A thread that hangs is left running.
    """
    future = in_background(function)
    await_watched([future])
    return future.result()
