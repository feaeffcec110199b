"""A searcher inside the engine: it follows a game, and thinks within a limit."""

import math
import weakref
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_void_p,
)
from dataclasses import dataclass
from typing import NamedTuple

from pocketzero.engine.native.compiler import Signatures

UNLIMITED = 2**62


@dataclass(frozen=True)
class Limit:
    """What one move may cost. For `mcts`, an evaluation is a playout."""

    evals: int = UNLIMITED
    ms: float = math.inf

    def times(self, factor: float) -> "Limit":
        evals = self.evals if self.evals == UNLIMITED else max(1, round(factor * self.evals))
        return Limit(evals, factor * self.ms)


class Thought(NamedTuple):
    """The result of one search: the chosen move, its value and what it cost."""

    move: str
    value: float  # For the mover.
    proven: bool
    evals: int


class Line(NamedTuple):
    """One of the mover's moves, and those that the search expects after it."""

    moves: list[str]
    value: float
    proven: bool
    visits: int
    estimate: float  # A blend of that minimax value with the mean value, which is steadier.


class _Report(Structure):
    _fields_ = (("evals", c_int64), ("value", c_float), ("proven", c_bool))


PLAYER_SIGNATURES: Signatures = {
    "pz_player_free": (None, c_void_p),
    "pz_player_reset": (None, c_void_p, c_char_p),
    "pz_player_advance": (c_bool, c_void_p, c_char_p),
    "pz_player_exclude": (None, c_void_p, c_char_p),
    "pz_player_think": (c_char_p, c_void_p, c_int64, c_double, POINTER(_Report)),
    "pz_player_lines": (c_char_p, c_void_p, c_int),
}


class Searcher:
    """A compiled player that keeps its tree from move to move. For one thread at a time."""

    def __init__(self, library: CDLL, handle: int, owner: object = None) -> None:
        self._library, self._handle = library, handle
        self._owner = owner  # The net that the handle points into.
        self._report = _Report()
        weakref.finalize(self, library.pz_player_free, handle).atexit = False

    def reset(self, state: bytes) -> None:
        """Start again from the position with this `Position.state`."""
        self._library.pz_player_reset(self._handle, state)

    def advance(self, move: str) -> None:
        """Follow a move that either side has played."""
        if not self._library.pz_player_advance(self._handle, move.encode()):
            raise ValueError(f"{move!r} is not legal in the searcher's position")

    def exclude(self, move: str) -> None:
        """Have a net's search take this legal move for lost. Call it right after `reset`."""
        self._library.pz_player_exclude(self._handle, move.encode())

    def think(self, limit: Limit) -> Thought:
        report = self._report
        move = self._library.pz_player_think(self._handle, limit.evals, limit.ms / 1000, report)
        if move is None:
            raise ValueError("the searcher's game is over")
        value = report.value + 0.0  # Adding 0.0 turns -0.0 into 0.0.
        return Thought(move.decode(), value, report.proven, report.evals)

    def lines(self, count: int) -> list[Line]:
        """Return up to `count` principal variations, the best first.

        Call it right after `think`. Only a net's search has any.
        """
        rows = self._library.pz_player_lines(self._handle, count).decode().splitlines()
        return [
            Line(moves, float(value) + 0.0, proven == "1", int(visits), float(estimate))
            for value, estimate, visits, proven, *moves in (row.split("\t") for row in rows)
        ]
