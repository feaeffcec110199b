"""Seeded random openings that all differ."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pocketzero.arena.players import EngineSeat
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Rules

PATIENCE = 30  # After this many repeats in a row, openings get one ply longer.
CANDIDATES_PER_OPENING = 16  # A judge keeps one opening of so many,
JUDGES_LIMIT = Limit(evals=2000)  # and looks at each for this long.


@dataclass(frozen=True)
class Opening:
    setup: str
    moves: tuple[str, ...]
    seed: int  # For the players' own choices.


def openings(rules: Rules, seed: int, plies: int | None = None) -> Iterator[Opening]:
    """Two openings in which each side made the same moves in another order count as one.

    Repeats are only let through once a game is too small to have more openings, or its
    `longest_opening` allows no more.
    """
    chance, plies = random.Random(seed), rules.game.opening_plies if plies is None else plies
    longest = max(plies, rules.game.longest_opening)
    seen: set[tuple[object, ...]] = set()
    misses = 0
    while True:
        position = rules.position(setup=rules.deal(chance.getrandbits(63)))
        played: list[tuple[int, str]] = []
        while len(played) < plies and not position.over:
            played.append((position.mover, chance.choice(sorted(position.legal_moves()))))
            position = position.play(played[-1][1])
        key = (position.setup, *sorted(played))
        if not position.over and key not in seen:
            seen.add(key)
            misses = 0
            yield Opening(position.setup, position.moves, chance.getrandbits(63))
        elif (misses := misses + 1) > 20 * PATIENCE:
            seen.clear()
            plies, misses = max(0, min(plies, len(played)) // 2), 0
        elif plies == longest and not position.over:
            if misses > 10 * PATIENCE:
                seen.clear()
        elif misses % PATIENCE == 0 and plies < longest:
            plies += 1


def level_ones(rules: Rules, supply: Iterator[Opening], judge: EngineSeat) -> Iterator[Opening]:
    """A pair of games from an opening that is as good as won says nothing about the players."""

    def lead(opening: Opening) -> float:
        judge.begin(opening.seed)
        return abs(judge.think(rules.position(opening.moves, opening.setup), JUDGES_LIMIT).value)

    while True:
        yield min(islice(supply, CANDIDATES_PER_OPENING), key=lead)
