"""A net loaded into the engine: it evaluates, searches and plays against itself."""

import math
import weakref
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_uint64,
    c_void_p,
    string_at,
)
from dataclasses import asdict, dataclass
from functools import cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.compiler import Signatures, load_library
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, flatten, hidden_of
from pocketzero.engine.player import PLAYER_SIGNATURES, UNLIMITED, Searcher
from pocketzero.engine.rules import States
from pocketzero.engine.settings import Tuning

_UNFINISHED = 2


@dataclass(frozen=True)
class SelfPlayStyle:
    """include/pocketzero/selfplay.hpp explains these."""

    evals: int
    opening_plies: int
    temperature: float
    side_games: float
    side_plies: int


class _Tuning(Structure):
    _fields_ = (("c", c_float), ("mean", c_float), ("trust", c_float), ("megabytes", c_int))


class _Style(Structure):
    _fields_ = (
        ("evals", c_int64),
        ("opening_plies", c_int),
        ("temperature", c_float),
        ("side_games", c_float),
        ("side_plies", c_int),
    )


_Emit = CFUNCTYPE(None, c_void_p, c_int64)
_SIGNATURES: Signatures = {
    "pz_net_load": (c_void_p, c_void_p),
    "pz_net_free": (None, c_void_p),
    "pz_values": (None, c_void_p, c_void_p, c_int64, c_void_p),
    "pz_net_player": (c_void_p, c_void_p, POINTER(_Tuning)),
    "pz_self_play": (
        *(None, c_void_p, POINTER(_Tuning), POINTER(_Style)),
        *(c_uint64, c_int64, c_double, _Emit),
    ),
    **PLAYER_SIGNATURES,
}


@cache
def load_shape(game: Game, encoder: str, first: int, second: int = 0) -> CDLL:
    prelude = game.prelude(encoder)
    prelude += f"namespace pz::bound {{ constexpr int FIRST = {first}, SECOND = {second}; }}"
    return load_library(game.name, "network", prelude, _SIGNATURES)


class Network:
    def __init__(self, inputs: Inputs, layers: Layers) -> None:
        self.inputs, self.layers = inputs, layers
        numbers = flatten(inputs, layers)
        self._library = load_shape(inputs.game, inputs.name, *hidden_of(layers))
        self._handle = self._library.pz_net_load(numbers.ctypes)
        weakref.finalize(self, self._library.pz_net_free, self._handle).atexit = False

    def values(self, states: States) -> NDArray[np.int16]:
        """Each position's value for its mover, times VALUE_SCALE, with no search."""
        states = np.ascontiguousarray(states)
        values = np.empty(len(states), np.int16)
        self._library.pz_values(self._handle, states.ctypes, len(states), values.ctypes)
        return values

    def searcher(self, tuning: Tuning) -> Searcher:
        handle = self._library.pz_net_player(self._handle, _Tuning(**asdict(tuning)))
        return Searcher(self._library, handle, owner=self)

    def self_play(
        self,
        tuning: Tuning,
        style: SelfPlayStyle,
        seed: int,
        positions: int = UNLIMITED,
        seconds: float = math.inf,
    ) -> pa.Table:
        """Whole games, until either limit is reached, in the columns of a shard."""
        columns: list[bytes] = []
        emit = _Emit(lambda address, size: columns.append(string_at(address, size)))
        settings = _Tuning(**asdict(tuning)), _Style(**asdict(style))
        self._library.pz_self_play(self._handle, *settings, seed, positions, seconds, emit)
        return _table(*columns)


def _table(*columns: bytes) -> pa.Table:
    setup_ends, setups, ends, first_plies, results, move_ends, moves, values, random = columns

    def strings(offsets: bytes, text: bytes) -> pa.Array:
        buffers = pa.py_buffer(offsets), pa.py_buffer(text)
        return pa.StringArray.from_buffers(len(offsets) // 4 - 1, *buffers)

    def per_game(items: pa.Array) -> pa.Array:
        return pa.ListArray.from_arrays(np.frombuffer(ends, np.int32), items)

    result = np.frombuffer(results, np.int8)
    value = np.frombuffer(values, np.float32)
    return pa.table(
        {
            "setup": strings(setup_ends, setups) if setups else pa.nulls(len(result), pa.string()),
            "moves": per_game(strings(move_ends, moves)),
            "values": per_game(pa.array(value, mask=np.isnan(value))),
            "random": per_game(pa.array(np.frombuffer(random, np.bool_))),
            "first_ply": np.frombuffer(first_plies, np.int32),
            "result": pa.array(result, mask=result == _UNFINISHED),
        }
    )
