"""Two Q-networks loaded into the engine: they value moves, give Bellman targets and play."""

import math
import weakref
from collections.abc import Sequence
from ctypes import CDLL, c_char_p, c_float, c_int64, c_void_p
from functools import cache, partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import LOGIT_SCALE, Nets, flatten
from pocketzero.engine.play.searcher import PLAYER_SIGNATURES, UNLIMITED, Searcher
from pocketzero.engine.play.selfplay import PLAY_ARGUMENTS, SelfPlayStyle, record_games
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.engine.rules.states import States, checked_states

SEATS = ("seat0", "seat1")  # The Q-networks' names in a net file.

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
def load_q_shape(game: Game, encoder: str, first: int, second: int = 0) -> CDLL:
    """Return the library for Q-networks with these widths. `second` is 0 for one hidden layer."""
    return load_library(game.name, "qnets", game.prelude(encoder, first, second), _SIGNATURES)


class QNets:
    def __init__(self, inputs: Inputs, hidden: Sequence[int], nets: Nets) -> None:
        self._inputs = inputs
        self._actions = load_rules(inputs.game).actions()
        sides = zip(SEATS, self._actions, strict=True)
        numbers = np.concatenate(
            [flatten(inputs, hidden, nets[seat], count) for seat, count in sides]
        )
        self._library = load_q_shape(inputs.game, inputs.name, *hidden)
        self._handle = self._library.pz_qnets_load(numbers.ctypes)
        weakref.finalize(self, self._library.pz_qnets_free, self._handle).atexit = False

    def move_logits(self, position: Position) -> dict[str, float]:
        """Return each legal move's Q-value before the tanh."""
        moves = position.legal_moves()
        logits = np.empty(len(moves), np.int32)
        if moves:
            self._library.pz_move_logits(self._handle, position.state, logits.ctypes)
        return dict(zip(moves, (logits / LOGIT_SCALE).tolist(), strict=True))

    def values(self, states: States) -> NDArray[np.float64]:
        """Return the mover's Q-value for every action, legal or not, in each position.

        The values are not averaged over the symmetries.
        """
        states = checked_states(self._inputs.game, states)
        logits = np.empty((len(states), max(self._actions)), np.int32)
        self._library.pz_logits(self._handle, states.ctypes, len(states), logits.ctypes)
        return np.tanh(logits / LOGIT_SCALE)

    def targets(
        self, states: States, images: NDArray[np.uint8], discount: float
    ) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
        """Return the mover and each action's Bellman target, in the given image of each position.

        An illegal action's target is NaN.
        """
        states = checked_states(self._inputs.game, states)
        count = len(states)
        images = self._inputs.checked_images(images, count)
        movers = np.empty(count, np.int8)
        targets = np.empty((count, max(self._actions)), np.float32)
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
        """Return a player that picks the highest-valued move, whatever its limit."""
        return Searcher(self._library, self._library.pz_qnets_player(self._handle), owner=self)

    def self_play(
        self, style: SelfPlayStyle, seed: int, positions: int = UNLIMITED, seconds: float = math.inf
    ) -> pa.Table:
        play = partial(self._library.pz_qnets_play, self._handle)
        return record_games(play, style, seed, positions, seconds)
