"""Search positions for a book. This is the part of its growth that runs on the workers."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from pocketzero.arena.players import EngineSeat, SearchPlayer
from pocketzero.engine.native.faults import located, position_line
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules
from pocketzero.storage.books import BookSearch

MOST_CHOICES = 64
WINDOW = 0.5  # The moves that are worth up to this much less than the best one are kept,
RESERVES = 3  # and so many more, in case the book refutes all of those.
TIMED_EVALS = 100_000  # In the search that measures a net's speed.


@dataclass(frozen=True)
class Request:
    """A position that a book wants searched."""

    setup: str
    moves: tuple[str, ...]
    brought: bool = False  # Whether it occurred in a game that the user brought.


def search_all(
    player: SearchPlayer, seat: EngineSeat, requests: Sequence[Request], evals: int
) -> list[BookSearch]:
    """Search each position with an empty tree. `seat` is the player's."""
    rules = load_rules(player.game)
    searches = []
    for request in requests:
        seat.begin(seed=1)
        with located(partial(position_line, request.setup, request.moves)):
            seat.think(rules.position(request.moves, request.setup), Limit(evals=evals))
        lines = seat.lines(MOST_CHOICES)
        # The search trusts its order more than its values, so no value exceeds the one before it.
        values = list(accumulate((line.estimate for line in lines), min))
        kept = lines[: sum(value >= values[0] - WINDOW for value in values) + RESERVES]
        search = BookSearch(
            setup=request.setup,
            moves=request.moves,
            choices=[line.moves[0] for line in kept],
            values=values[: len(kept)],
            proven=[line.proven for line in kept],
            evals=evals,
            net=player.net.id,
            brought=request.brought,
        )
        searches.append(search)
    return searches


def evals_a_second(player: SearchPlayer) -> float:
    """Measure the search's speed in the first position, by CPU time, which other work leaves be."""
    rules = load_rules(player.game)
    position = rules.position(setup=rules.deal(1))
    seat = player.seat()
    speeds = []
    for _ in range(3):  # The first search also pays for fresh memory.
        seat.begin(seed=1)
        began = time.thread_time()
        thought = seat.think(position, Limit(evals=TIMED_EVALS))
        speeds.append(thought.evals / max(time.thread_time() - began, 1e-6))
    return max(speeds)
