"""How often a player keeps the exact result, in a game that the engine can solve."""

import inspect
import json
import random
import sys
from functools import cache, partial
from statistics import fmean

from pocketzero.arena.seats import Player
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.cache import remembered
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position, Rules, load_rules

PER_SEAT = 500  # The puzzles wanted for each seat.
MOST_GAMES = 5000  # The most games played to find the puzzles.
BLIND_PLIES = 4  # Random plies before the first puzzle. Solving earlier positions takes too long.
CAREFUL = 0.75  # The chance of playing a best move. Wholly random games are decided too early.

Puzzle = tuple[Position, frozenset[str]]


@cache
def puzzles(game: Game) -> tuple[list[Puzzle], list[Puzzle]]:
    """Return, for each seat, fixed positions in which the choice matters, and their best moves."""
    rules = load_rules(game)
    question = inspect.getsource(sys.modules[__name__])  # Any edit here may change the puzzles.
    stored = remembered(game.name, rules.library, question, partial(_find_puzzles, rules))
    first, second = (
        [(rules.position(moves, setup), frozenset(best)) for setup, moves, best in cases]
        for cases in json.loads(stored)
    )
    return first, second


def _find_puzzles(rules: Rules) -> bytes:
    """Solve positions of random games. Return each seat's setups, moves and best moves as JSON."""
    chance = random.Random(1)
    found: tuple[dict[bytes, object], ...] = {}, {}
    for number in range(MOST_GAMES):
        position = rules.position(setup=rules.deal(number))
        while not position.over and len(position.moves) < BLIND_PLIES:
            position = position.play(chance.choice(sorted(position.legal_moves())))
        while not position.over:
            legal = sorted(position.legal_moves())
            sign = 1 - 2 * position.mover
            values = [sign * position.play(move).exact_result() for move in legal]
            best = [move for move, value in zip(legal, values, strict=True) if value == max(values)]
            if len(best) < len(legal) and len(found[position.mover]) < PER_SEAT:
                found[position.mover][position.state] = position.setup, position.moves, best
            choices = best if chance.random() < CAREFUL else legal
            position = position.play(chance.choice(choices))
        if min(map(len, found)) == PER_SEAT:
            break
    return json.dumps([list(cases.values()) for cases in found]).encode()


def exactness(game: Game, player: Player, limit: Limit) -> list[float | None]:
    """Return, for each seat that has puzzles, the share of them in which it keeps the result."""
    seat = player.seat()

    def keeps(position: Position, best: frozenset[str]) -> bool:
        seat.begin(seed=1)
        return seat.move(position, limit).moves[-1] in best

    return [fmean(keeps(*puzzle) for puzzle in cases) if cases else None for cases in puzzles(game)]
