"""Many positions as one array, for the learner and for nets that value them in bulk."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.arrays import checked
from pocketzero.engine.rules.positions import Position, Rules, load_rules
from pocketzero.errors import UserError

# One position a row, as the engine's own bytes. They are for memory only, never for a file.
States = NDArray[np.uint8]


def checked_states(game: Game, states: States) -> States:
    """Return the states as C can read them, or raise UserError if they are not this game's."""
    return checked(states, f"positions of {game.name}", np.uint8, None, load_rules(game).state_size)


def stack(rules: Rules, positions: Iterable[Position]) -> States:
    joined = bytearray().join(position.state for position in positions)
    return np.frombuffer(joined, np.uint8).reshape(-1, rules.state_size)


def replay(rules: Rules, games: pa.Table) -> tuple[States, NDArray[np.int8]]:
    """Return the position and the mover before every move of every game, in order."""
    setups = pa.concat_arrays(games["setup"].fill_null("").chunks)
    lists = pa.concat_arrays(games["moves"].chunks)
    moves = lists.values
    states = np.empty((len(moves), rules.state_size), np.uint8)
    movers = np.empty(len(moves), np.int8)
    buffers = [*setups.buffers()[1:], lists.buffers()[1], *moves.buffers()[1:]]
    addresses = [buffer.address for buffer in buffers]
    good = rules.library.pz_replay(len(games), *addresses, states.ctypes, movers.ctypes)
    if good < len(games):
        raise UserError(f"Game {good + 1} breaks the rules of {rules.game.name}.")
    return states, movers
