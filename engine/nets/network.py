"""A net loaded into the engine: it evaluates, searches and plays against itself."""

import math
import weakref
from collections.abc import Sequence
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
from dataclasses import asdict, fields, replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.settings import Tuning
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import Layers, flatten
from pocketzero.engine.play.searcher import PLAYER_SIGNATURES, UNLIMITED, Searcher
from pocketzero.engine.play.selfplay import PLAY_ARGUMENTS, SelfPlayStyle, record_games
from pocketzero.engine.rules.check import require_thread_safety
from pocketzero.engine.rules.states import States, checked_states


class CTuning(Structure):
    """The C layout of Tuning in include/pocketzero/search.hpp: the same fields, in order."""

    _fields_ = tuple((f.name, c_float if f.type is float else c_int) for f in fields(Tuning))

    @staticmethod
    def of(tuning: Tuning) -> "CTuning":
        return CTuning(**asdict(tuning))


_SIGNATURES: Signatures = {
    "pz_net_load": (c_void_p, c_void_p),
    "pz_net_free": (None, c_void_p),
    "pz_first_layer": (None, c_void_p, c_void_p),
    "pz_values": (None, c_void_p, c_void_p, c_int64, c_void_p),
    "pz_visited": (None, c_void_p, POINTER(CTuning), c_void_p, c_int64, c_int, c_uint64, c_void_p),
    "pz_net_player": (c_void_p, c_void_p, POINTER(CTuning)),
    "pz_self_play": (None, c_void_p, POINTER(CTuning), *PLAY_ARGUMENTS),
    **PLAYER_SIGNATURES,
}
_SHARED: Signatures = {"pz_shared_player": _SIGNATURES["pz_net_player"], **PLAYER_SIGNATURES}


@cache
def load_shape(game: Game, encoder: str, first: int, second: int = 0) -> CDLL:
    """Return the library for value nets with these widths. `second` is 0 for one hidden layer."""
    return load_library(game.name, "network", game.prelude(encoder, first, second), _SIGNATURES)


def _for_training(tuning: Tuning) -> Tuning:
    """Return the constants of the searches that a net learns from.

    They are too short for a correction to pay, and a blend would feed the net its own values.
    """
    return replace(tuning, correction=0, blend=0)


class Network:
    def __init__(self, inputs: Inputs, hidden: Sequence[int], layers: Layers) -> None:
        self.inputs, self.hidden, self.layers = inputs, list(hidden), layers
        numbers = flatten(inputs, hidden, layers)
        self._library = load_shape(inputs.game, inputs.name, *hidden)
        self.handle = self._library.pz_net_load(numbers.ctypes)
        weakref.finalize(self, self._library.pz_net_free, self.handle).atexit = False

    def library(self, binding: str, signatures: Signatures) -> CDLL:
        """Load another C interface for this net's shape. Its functions accept `handle` too."""
        prelude = self.inputs.game.prelude(self.inputs.name, *self.hidden)
        return load_library(self.inputs.game.name, binding, prelude, signatures)

    def first_layer(self) -> NDArray[np.int16]:
        """Return each input's row as the engine holds it, with those that it has generated."""
        weights = np.empty((self.inputs.size, self.hidden[0]), np.int16)
        self._library.pz_first_layer(self.handle, weights.ctypes)
        return weights

    def values(self, states: States) -> NDArray[np.int16]:
        """Return each position's value for its mover, times VALUE_SCALE, with no search."""
        states = checked_states(self.inputs.game, states)
        values = np.empty(len(states), np.int16)
        self._library.pz_values(self.handle, states.ctypes, len(states), values.ctypes)
        return values

    def visited(self, roots: States, each: int, seed: int) -> States:
        """Return, for each root, `each` of the positions that a short search from it evaluates."""
        roots = checked_states(self.inputs.game, roots)
        tuning = replace(_for_training(self.inputs.game.search), megabytes=1)
        found = roots.repeat(each, 0)
        self._library.pz_visited(
            self.handle, CTuning.of(tuning), roots.ctypes, len(roots), each, seed, found.ctypes
        )
        return found

    def searcher(self, tuning: Tuning) -> Searcher:
        if tuning.threads > 1:
            require_thread_safety(self.inputs.game)
            shared = self.library("shared", _SHARED)
            handle = shared.pz_shared_player(self.handle, CTuning.of(tuning))
            return Searcher(shared, handle, owner=self)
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
        """Play games against itself, until the positions or the seconds are used up."""
        play = partial(self._library.pz_self_play, self.handle, CTuning.of(_for_training(tuning)))
        return record_games(play, style, seed, positions, seconds)
