"""The `bench` command: fixed work on one core, in CPU time."""

import statistics
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pocketzero import UserError
from pocketzero.arena.lookup import find_net_player
from pocketzero.engine.fingerprint import fixed_positions
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, holds, layer_shapes
from pocketzero.engine.network import Network
from pocketzero.engine.player import Limit, Searcher
from pocketzero.engine.rules import load_rules

POSITIONS = 12
REPEATS = 5
SEARCH_EVALS = 200_000  # About what a move in the arena gets.
PLAYOUTS = 10_000


def bench(game: Game, player: str) -> Iterator[dict[str, Any]]:
    """In a game with no shipped student, the search is measured only with a named net."""
    if (game.built_in and game.arena) or player != "student":
        given = find_net_player(game, player)
        if given.net.has_brains:
            raise UserError(f"{player} plays without search, so there is none to measure.")
        inputs, layers = given.network.inputs, given.net.layers
        shapes = [given.hidden, *game.encoder(inputs.name).teacher.values()]
        for hidden in dict.fromkeys(tuple(shape) for shape in shapes if holds(shape, layers)):
            searcher = Network(inputs, _widen(inputs, layers, hidden)).searcher(game.search)
            name = "search_" + "x".join(map(str, hidden))
            yield _measure(game, name, "evaluations/s", searcher, SEARCH_EVALS)
    yield _measure(
        game, "mcts", "playouts/s", load_rules(game).mcts_player(game.mcts_c, 1), PLAYOUTS
    )


def _widen(inputs: Inputs, layers: Layers, hidden: Sequence[int]) -> Layers:
    """Add units with zero weights. They cost as much as any, and leave the search tree the same."""
    return {
        name: np.pad(layers[name], [(0, more) for more in np.subtract(shape, layers[name].shape)])
        for name, shape in layer_shapes(inputs, hidden).items()
    }


def _measure(game: Game, name: str, unit: str, searcher: Searcher, evals: int) -> dict[str, Any]:
    early = [p for p in fixed_positions(game) if len(p.moves) in (2, 5, 8) and not p.over]
    early = early or fixed_positions(game)[:1]
    rates = []
    for _ in range(1 + REPEATS):  # The first warms the memory.
        work, began = 0, time.thread_time()
        for position in early[:POSITIONS]:
            searcher.reset(position.state)
            work += searcher.think(Limit(evals=evals)).evals
        rates.append(work / (time.thread_time() - began))
    return {
        "game": game.name,
        "name": name,
        "value": statistics.median(rates[1:]),
        "unit": unit,
        "baseline": None,
        "ratio": None,
        "low": min(rates[1:]),
        "high": max(rates[1:]),
        "work": work,
    }
