"""Matches: each opening is played twice, with the seats swapped."""

import math
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from itertools import islice

from pocketzero.arena.openings import Opening, Openings, RandomOpenings
from pocketzero.arena.results import Pair, Played, Result
from pocketzero.arena.seats import Forfeit, Player, Seat
from pocketzero.arena.statistics import SequentialTest
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.faults import await_watched, in_background, located, position_line
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.check import require_thread_safety
from pocketzero.engine.rules.positions import IllegalMove, Position, load_rules

ROUND = 32  # Pairs between two looks at a sequential test. It must not depend on the cores.
VARIATION = 0.15  # From an opening that repeats, a game's limit is up to this share more or less.
RANDOM = RandomOpenings()
STOPPING = 3.0  # Seconds for which a match that fails waits for its other games to end.


@dataclass(frozen=True)
class Match:
    game: Game
    a: Player
    b: Player
    limit: Limit
    openings: Openings = RANDOM
    odds: float = 1  # A gets this many times the limit.


# Plays a match's openings, but starts no pair after the given seconds. At least one is played.
Runner = Callable[[Match, Sequence[Opening], float], list[Pair]]
Watcher = Callable[[Pair], object]  # Called with each pair once it is played, on any thread.


def play_match(
    match: Match,
    games: int,
    seed: int,
    runner: Runner,
    test: SequentialTest | None = None,
    seconds: float = math.inf,
) -> Result:
    """Play `games`, rounded up to whole pairs, or fewer once `test` decides or time is up."""
    deadline = time.monotonic() + seconds
    wanted = (games + 1) // 2
    supply = match.openings.supply(load_rules(match.game), seed)
    # Level openings take time to find, so a match with a deadline finds them round by round.
    in_rounds = test or (seconds < math.inf and not isinstance(match.openings, RandomOpenings))
    result = Result([], match.openings.name)
    while left := wanted - len(result.pairs):
        size = min(left, max(ROUND, len(result.pairs) // 2)) if in_rounds else left
        pairs = runner(match, list(islice(supply, size)), deadline - time.monotonic())
        result = Result(result.pairs + pairs, result.openings)
        if time.monotonic() >= deadline or (test and result.verdict(test) is not None):
            break
    return result


def on_threads(count: int, watch: Watcher = lambda _: None) -> Runner:
    """Return a runner that plays on `count` threads here. The engine searches without the GIL."""

    def run(match: Match, supply: Sequence[Opening], seconds: float) -> list[Pair]:
        if count > 1:
            require_thread_safety(match.game)
        deadline = time.monotonic() + seconds
        stop = threading.Event()
        queue = iter(list(enumerate(supply)))  # Threads can share a list's iterator.
        done: dict[int, Pair] = {}

        def work() -> None:
            seats = match.a.seat(), match.b.seat()
            for index, opening in queue:
                if index and time.monotonic() >= deadline:
                    return
                first, second = (_play_game(match, seats, opening, a, stop) for a in (0, 1))
                done[index] = first, second
                watch(done[index])

        threads = [in_background(work) for _ in range(min(count, len(supply)))]
        try:
            await_watched(threads)
        finally:
            stop.set()
            wait(threads, STOPPING)
        return [done[index] for index in sorted(done)]

    return run


def _play_game(
    match: Match, seats: tuple[Seat, Seat], opening: Opening, a_seat: int, stop: threading.Event
) -> Played:
    """Play one game with A in seat `a_seat`. `seats` holds A's and then B's."""
    position = load_rules(match.game).position(setup=opening.setup)
    players = match.a, match.b
    seconds = [0.0, 0.0]
    moves = [0, 0]
    limit = match.limit
    if opening.repeats:
        limit = limit.times(1 + random.Random(opening.seed + a_seat).uniform(-VARIATION, VARIATION))
    limits = limit.times(match.odds), limit
    try:
        for side, seat in enumerate(seats):
            seat.begin(opening.seed + 2 * a_seat + side, opening.moves, varies=opening.repeats)
        with located(lambda: position_line(position.setup, position.moves)):
            while not position.over:
                if stop.is_set():
                    raise InterruptedError
                side = position.mover ^ a_seat  # 0 for A.
                if len(position.moves) < len(opening.moves) and not players[side].outside:
                    position = _opening_move(position, opening)
                    continue
                began = time.perf_counter()
                position = seats[side].move(position, limits[side])
                seconds[side] += time.perf_counter() - began
                moves[side] += not position.mid_turn
        a_result = (position.result or 0) * (1 - 2 * a_seat)
        points = (1 + a_result) / 2
        forfeit = None
    except Forfeit as reason:
        points = 0.0 if side == 0 else 1.0
        forfeit = reason
    finally:
        for seat in seats:
            seat.end()
    followed = opening.moves[: len(position.moves)] == position.moves[: len(opening.moves)]
    imposed = min(len(opening.moves), len(position.moves)) if followed else 0
    return Played(
        position.setup, position.moves, followed, a_seat, points, forfeit, seconds, moves, imposed
    )


def _opening_move(position: Position, opening: Opening) -> Position:
    try:
        return position.play(opening.moves[len(position.moves)])
    except IllegalMove:  # An outside program has left the opening.
        legal = sorted(position.legal_moves())
        return position.play(legal[opening.seed % len(legal)])
