"""Find where a game was lost, by searching its positions from the last to the first.

The move that was played is worth what the later positions have shown. So each search only has to
find the best of the other moves, and a proof near the end is carried all the way back.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from pocketzero.arena.players import EngineSeat
from pocketzero.engine.native.faults import located, position_line
from pocketzero.engine.play.searcher import Limit, Thought
from pocketzero.engine.rules.positions import Position

LEAST_LOSS = 0.15  # A smaller drop in value is within a search's noise.
LOST = -0.7  # At this value or below, a side has no way out.
LOSING = -0.5  # A mistake that leaves a side better off than this has not decided the game.
# Where the move that was played is proven to lose, the others get this many times the time. The
# search then either proves that the game was lost before, or is the surer that it was lost here.
CRITICAL_TIME = 20


@dataclass(frozen=True)
class Mistake:
    ply: int  # The number of moves before it.
    seat: int
    played: str
    best: str
    loss: float  # The mover's drop in value, from 0 to 2.


@dataclass(frozen=True)
class Review:
    """What a search found in one game."""

    result: int | None  # 1, 0 or -1 for seat 0, or None if the moves stop before the end.
    mistakes: list[Mistake]  # The largest first.
    decisive: Mistake | None  # After it, the loser never had a way out again.


class _Value(NamedTuple):
    """A position's value for one seat."""

    value: float
    proven: bool

    def flipped_if(self, is_for_the_other: bool) -> "_Value":
        return _Value(-self.value, self.proven) if is_for_the_other else self


def review_game(
    seat: EngineSeat, end: Position, limit: Limit, on_position: Callable[[], object] = lambda: None
) -> Review:
    """Review the game that leads to `end`. `on_position` is called after each move is judged."""
    first = end.rules.position(setup=end.setup)
    positions = list(accumulate(end.moves, Position.play, initial=first))
    known = last = _last_value(seat, end, limit)  # For seat 0.
    loser = next((side for side in (0, 1) if last.flipped_if(side == 1).value <= LOST), None)
    mistakes = []
    decisive = None
    for ply in reversed(range(len(end.moves))):
        position, move = positions[ply], end.moves[ply]
        played = known.flipped_if(position.mover == 1)
        is_critical = played.proven and played.value < 0
        with located(partial(position_line, position.setup, position.moves)):
            other = seat.think_without(
                move, position, limit.times(CRITICAL_TIME if is_critical else 1)
            )
        value = max(played.value, other.value)
        is_proven = (played.proven and other.proven) or _is_a_proven_win(played, other)
        known = _Value(value, is_proven).flipped_if(position.mover == 1)

        if value - played.value >= LEAST_LOSS:
            loss = round(value - played.value, 3)
            mistakes.append(Mistake(ply, position.mover, move, other.move, loss))
            if not decisive and position.mover == loser and value > LOST and played.value <= LOSING:
                decisive = mistakes[-1]
        on_position()
    mistakes.sort(key=lambda mistake: (-mistake.loss, mistake.ply))
    return Review(end.result, mistakes, decisive)


def _last_value(seat: EngineSeat, end: Position, limit: Limit) -> _Value:
    """Return the value for seat 0 of the position in which the moves stop."""
    if end.result is not None:
        return _Value(end.result, proven=True)
    seat.begin(seed=1)
    with located(partial(position_line, end.setup, end.moves)):
        thought = seat.think(end, limit)
    return _Value(thought.value, thought.proven).flipped_if(end.mover == 1)


def _is_a_proven_win(*values: _Value | Thought) -> bool:
    return any(value.proven and value.value > 0 for value in values)
