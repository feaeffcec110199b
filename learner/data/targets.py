"""From stored games to positions, and the values that the net should give them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pocketzero.engine.rules.positions import Rules
from pocketzero.engine.rules.states import States, replay


def examples(rules: Rules, games: pa.Table, td_lambda: float) -> tuple[States, NDArray[np.float32]]:
    """Return the searched positions, and the TD(lambda) return of each for its mover.

    A target is `td_lambda` times the next position's target, and the search's value for the rest.
    Nothing is passed back through a random move or into a proven value.
    """
    states, movers = replay(rules, games)
    signs = (1 - 2 * movers).astype(np.float32)
    values = pc.list_flatten(games["values"]).to_numpy() * signs  # For seat 0, as results are.
    is_random = pc.list_flatten(games["random"]).to_numpy()
    is_proven = abs(values) == 1
    lambdas = np.where(is_random | is_proven, 0, td_lambda)
    lengths = pc.list_value_length(games["moves"]).to_numpy()
    ends = np.cumsum(lengths)
    searched = lengths - games["first_ply"].to_numpy()

    later = games["result"].cast(pa.float32()).to_numpy().copy()  # NaN for an unfinished game.
    targets = np.full(len(states), np.nan, np.float32)
    alive = np.arange(len(games))
    for back in range(1, searched.max() + 1):
        alive = alive[searched[alive] >= back]
        plies = ends[alive] - back
        change = np.nan_to_num(later[alive] - values[plies])
        later[alive] = targets[plies] = values[plies] + lambdas[plies] * change
    kept = ~np.isnan(targets)
    return states[kept], (targets * signs)[kept]


def game_hashes(games: pa.Table) -> NDArray[np.int64]:
    """Return a hash of each game played from its first move. Hashes hold within one process."""
    main = games.filter(pc.equal(games["first_ply"], 0))
    moves = pc.binary_join(main["moves"], ",")
    texts = pc.binary_join_element_wise(main["setup"].fill_null(""), moves, ":")
    return np.fromiter(map(hash, texts.to_numpy()), np.int64, len(texts))
