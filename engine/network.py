"""A net loaded into the engine: it evaluates, searches and plays against itself."""

import math
import weakref
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    c_float,
    c_int,
    c_int64,
    c_uint64,
    c_void_p,
)
from dataclasses import asdict, replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.check import require_thread_safety
from pocketzero.engine.compiler import Signatures, load_library
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, flatten, hidden_of
from pocketzero.engine.player import PLAYER_SIGNATURES, UNLIMITED, Searcher
from pocketzero.engine.records import PLAY_ARGUMENTS, SelfPlayStyle, record_games
from pocketzero.engine.settings import Tuning
from pocketzero.engine.states import States


class CTuning(Structure):
    _fields_ = (
        ("c", c_float),
        ("mean", c_float),
        ("trust", c_float),
        ("megabytes", c_int),
        ("threads", c_int),
    )

    @staticmethod
    def of(tuning: Tuning) -> "CTuning":
        return CTuning(**asdict(tuning))


_SIGNATURES: Signatures = {
    "pz_net_load": (c_void_p, c_void_p),
    "pz_net_free": (None, c_void_p),
    "pz_values": (None, c_void_p, c_void_p, c_int64, c_void_p),
    "pz_visited": (None, c_void_p, POINTER(CTuning), c_void_p, c_int64, c_int, c_uint64, c_void_p),
    "pz_net_player": (c_void_p, c_void_p, POINTER(CTuning)),
    "pz_self_play": (None, c_void_p, POINTER(CTuning), *PLAY_ARGUMENTS),
    **PLAYER_SIGNATURES,
}
_SHARED: Signatures = {"pz_shared_player": _SIGNATURES["pz_net_player"], **PLAYER_SIGNATURES}


@cache
def load_shape(game: Game, encoder: str, first: int, second: int = 0) -> CDLL:
    return load_library(game.name, "network", game.prelude(encoder, first, second), _SIGNATURES)


class Network:
    def __init__(self, inputs: Inputs, layers: Layers) -> None:
        self.inputs, self.layers = inputs, layers
        numbers = flatten(inputs, layers)
        self._library = load_shape(inputs.game, inputs.name, *hidden_of(layers))
        self.handle = self._library.pz_net_load(numbers.ctypes)
        weakref.finalize(self, self._library.pz_net_free, self.handle).atexit = False

    def library(self, binding: str, signatures: Signatures) -> CDLL:
        """Another C interface for this shape. It takes `handle` too."""
        prelude = self.inputs.game.prelude(self.inputs.name, *hidden_of(self.layers))
        return load_library(self.inputs.game.name, binding, prelude, signatures)

    def values(self, states: States) -> NDArray[np.int16]:
        """Each position's value for its mover, times VALUE_SCALE, with no search."""
        states = np.ascontiguousarray(states)
        values = np.empty(len(states), np.int16)
        self._library.pz_values(self.handle, states.ctypes, len(states), values.ctypes)
        return values

    def visited(self, roots: States, each: int, seed: int) -> States:
        """For each root, that many of the positions which a short search from it evaluates."""
        roots, tuning = np.ascontiguousarray(roots), replace(self.inputs.game.search, megabytes=1)
        found = roots.repeat(each, 0)
        self._library.pz_visited(
            self.handle, CTuning.of(tuning), roots.ctypes, len(roots), each, seed, found.ctypes
        )
        return found

    def searcher(self, tuning: Tuning) -> Searcher:
        if tuning.threads > 1:
            require_thread_safety(self.inputs.game)
            shared = self.library("shared", _SHARED)
            return Searcher(shared, shared.pz_shared_player(self.handle, CTuning.of(tuning)), self)
        handle = self._library.pz_net_player(self.handle, CTuning.of(tuning))
        return Searcher(self._library, handle, owner=self)

    def self_play(
        self,
        tuning: Tuning,
        style: SelfPlayStyle,
        seed: int,
        positions: int = UNLIMITED,
        seconds: float = math.inf,
    ) -> pa.Table:
        play = partial(self._library.pz_self_play, self.handle, CTuning.of(tuning))
        return record_games(play, style, seed, positions, seconds)
