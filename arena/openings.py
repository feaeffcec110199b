"""Where a match's games begin. Each kind of openings gives a seeded supply without end."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Protocol

from pocketzero.arena.players import MctsPlayer, NetPlayer
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position, Rules

PATIENCE = 30  # After this many repeats in a row, openings get one ply longer.
REPEAT_AFTER = 10 * PATIENCE  # After this many misses at the longest length, openings may repeat.
SHORTEN_AFTER = 20 * PATIENCE  # After this many misses, openings start again at half the length.
CANDIDATES_PER_OPENING = 16  # A judge keeps the most level opening out of this many.
JUDGES_LIMIT = Limit(evals=2000)  # How long a judge searches each candidate opening.


@dataclass(frozen=True)
class Opening:
    setup: str
    moves: tuple[str, ...]
    seed: int  # For the players' own choices.
    repeats: bool = False  # Other pairs begin alike, so the variety must come from the players.


class Openings(Protocol):
    @property
    def name(self) -> str: ...

    def supply(self, rules: Rules, seed: int) -> Iterator[Opening]: ...


@dataclass(frozen=True)
class RandomOpenings:
    """Random moves, in openings that all differ."""

    plies: int | None = None  # Overrides the game's opening length.
    name = "random"

    def supply(self, rules: Rules, seed: int) -> Iterator[Opening]:
        return _random_openings(rules, seed, self.plies)


@dataclass(frozen=True)
class LevelOpenings:
    """The most nearly level of every CANDIDATES_PER_OPENING random openings, by a judge's search.

    A pair of games from an opening that is as good as won says nothing about the players.
    """

    judge: NetPlayer | MctsPlayer
    name = "level"

    def supply(self, rules: Rules, seed: int) -> Iterator[Opening]:
        seat = self.judge.seat()
        candidates = _random_openings(rules, seed, None)

        def lead(opening: Opening) -> float:
            seat.begin(opening.seed)
            return abs(seat.think(rules.position(opening.moves, opening.setup), JUDGES_LIMIT).value)

        while True:
            yield min(islice(candidates, CANDIDATES_PER_OPENING), key=lead)


@dataclass(frozen=True)
class FirstPosition:
    """No moves at all, as in the arena. A game with a random setup gets a new one for each pair."""

    name = "start"

    def supply(self, rules: Rules, seed: int) -> Iterator[Opening]:
        chance = random.Random(seed)
        while True:
            yield Opening(rules.deal(chance.getrandbits(63)), (), chance.getrandbits(63), True)


@dataclass(frozen=True)
class ListedOpenings:
    """The user's positions, in their order, and again from the first once all are used."""

    name: str
    lines: tuple[tuple[str, tuple[str, ...]], ...]  # Each one's setup and moves.

    def supply(self, rules: Rules, seed: int) -> Iterator[Opening]:
        chance = random.Random(seed)
        for index, (setup, moves) in enumerate(cycle(self.lines)):
            yield Opening(setup, moves, chance.getrandbits(63), repeats=index >= len(self.lines))


@dataclass(frozen=True)
class ArenaOpenings:
    """Level openings and the first position in turns, for the matches that judge a bot."""

    judge: NetPlayer
    name = "level and start"

    def supply(self, rules: Rules, seed: int) -> Iterator[Opening]:
        kinds = LevelOpenings(self.judge).supply(rules, seed), FirstPosition().supply(rules, seed)
        return map(next, cycle(kinds))


def _random_openings(rules: Rules, seed: int, plies: int | None) -> Iterator[Opening]:
    """Yield random openings without end, at first of `plies` plies or else the game's number.

    Two openings in which each side made the same moves in another order count as one. Repeats are
    only let through once a game is too small to have more openings, or its `longest_opening` allows
    no more.
    """
    chance = random.Random(seed)
    if plies is None:
        plies = rules.game.opening_plies
    longest = max(plies, rules.game.longest_opening)
    seen: set[tuple[object, ...]] = set()
    misses = 0  # Tries in a row that repeated an opening or ended the game.
    while True:
        position, played = _random_line(rules, plies, chance)
        key = (position.setup, *sorted(played))
        if not position.over and key not in seen:
            seen.add(key)
            misses = 0
            yield Opening(position.setup, position.moves, chance.getrandbits(63))
            continue

        misses += 1
        if misses > SHORTEN_AFTER:  # Hardly any game lasts this long.
            seen.clear()
            plies = len(played) // 2
            misses = 0
        elif plies < longest and misses % PATIENCE == 0:  # This length is used up.
            plies += 1
        elif plies == longest and misses > REPEAT_AFTER and not position.over:  # Allow repeats.
            seen.clear()


def _random_line(
    rules: Rules, plies: int, chance: random.Random
) -> tuple[Position, list[tuple[int, str]]]:
    """Deal and play up to `plies` random moves. Return the position, and each mover and move."""
    position = rules.position(setup=rules.deal(chance.getrandbits(63)))
    played: list[tuple[int, str]] = []
    while len(played) < plies and not position.over:
        move = chance.choice(sorted(position.legal_moves()))
        played.append((position.mover, move))
        position = position.play(move)
    return position, played
