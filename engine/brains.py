"""Two Q-nets loaded into the engine: they value moves, give Bellman targets and play."""

import math
import weakref
from ctypes import CDLL, c_char_p, c_float, c_int64, c_void_p
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.compiler import Signatures, load_library
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Nets, flatten, hidden_of
from pocketzero.engine.player import PLAYER_SIGNATURES, UNLIMITED, Searcher
from pocketzero.engine.records import PLAY_ARGUMENTS, SelfPlayStyle, record_games
from pocketzero.engine.rules import Position, load_rules
from pocketzero.engine.states import States

SEATS = ("seat0", "seat1")  # The brains' names in a net file.

_SIGNATURES: Signatures = {
    "pz_qnets_load": (c_void_p, c_void_p),
    "pz_qnets_free": (None, c_void_p),
    "pz_qnets_player": (c_void_p, c_void_p),
    "pz_move_logits": (None, c_void_p, c_char_p, c_void_p),
    "pz_logits": (None, c_void_p, c_void_p, c_int64, c_void_p),
    "pz_targets": (None, c_void_p, c_void_p, c_void_p, c_int64, c_float, c_void_p, c_void_p),
    "pz_qnets_play": (None, c_void_p, *PLAY_ARGUMENTS),
    **PLAYER_SIGNATURES,
}


@cache
def load_brain_shape(game: Game, encoder: str, first: int, second: int = 0) -> CDLL:
    return load_library(game.name, "qnets", game.prelude(encoder, first, second), _SIGNATURES)


class Brains:
    def __init__(self, inputs: Inputs, nets: Nets) -> None:
        self._actions, hidden = load_rules(inputs.game).actions(), hidden_of(nets[SEATS[0]])
        sides = zip(SEATS, self._actions, strict=True)
        numbers = np.concatenate(
            [flatten(inputs, nets[seat], count, hidden) for seat, count in sides]
        )
        self._library = load_brain_shape(inputs.game, inputs.name, *hidden)
        self._handle = self._library.pz_qnets_load(numbers.ctypes)
        weakref.finalize(self, self._library.pz_qnets_free, self._handle).atexit = False

    def move_logits(self, position: Position) -> dict[str, float]:
        moves = position.legal_moves()
        logits = np.empty(len(moves), np.int32)
        if moves:
            self._library.pz_move_logits(self._handle, position.state, logits.ctypes)
        return dict(zip(moves, (logits / 2**20).tolist(), strict=True))

    def values(self, states: States) -> NDArray[np.float64]:
        """The outputs of each position's mover, legal or not, with no averaging over symmetries."""
        logits = np.empty((len(states), max(self._actions)), np.int32)
        self._library.pz_logits(self._handle, states.ctypes, len(states), logits.ctypes)
        return np.tanh(logits / 2**20)

    def targets(
        self, states: States, images: NDArray[np.uint8], discount: float
    ) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """The mover in each position's image, and each action's target there. NaN is illegal."""
        states, count = np.ascontiguousarray(states), len(states)
        movers, targets = (
            np.empty(count, np.int8),
            np.empty((count, max(self._actions)), np.float32),
        )
        self._library.pz_targets(
            self._handle,
            states.ctypes,
            images.ctypes,
            count,
            discount,
            movers.ctypes,
            targets.ctypes,
        )
        return movers, targets

    def searcher(self) -> Searcher:
        """It plays the highest-valued move, whatever its limit."""
        return Searcher(self._library, self._library.pz_qnets_player(self._handle), owner=self)

    def self_play(
        self, style: SelfPlayStyle, seed: int, positions: int = UNLIMITED, seconds: float = math.inf
    ) -> pa.Table:
        play = partial(self._library.pz_qnets_play, self._handle)
        return record_games(play, style, seed, positions, seconds)
