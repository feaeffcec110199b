"""Find where a game was lost, by searching its positions from the last to the first.

The move that was played is worth what the later positions have shown. So each search only has to
find the best of the other moves, and a proof near the end is carried all the way back.
"""

from collections.abc import Iterator, Sequence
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


class Value(NamedTuple):
    """A position's value for one seat."""

    value: float
    proven: bool

    def flipped_if(self, is_for_the_other: bool) -> "Value":
        return Value(-self.value, self.proven) if is_for_the_other else self


class Judgement(NamedTuple):
    """One move of a game, beside the best of the others. The values are the mover's."""

    ply: int
    seat: int
    played: str
    before: Value
    after: Value
    other_line: list[str]  # The best other move, and those that the search expects after it.


def review_game(seat: EngineSeat, end: Position, limit: Limit) -> Review:
    """Review the game that leads to `end`."""
    return summarise(end, list(judge_moves(seat, end, limit)))


def judge_moves(seat: EngineSeat, end: Position, limit: Limit) -> Iterator[Judgement]:
    """Judge each move of the game that leads to `end`, from the last to the first."""
    first = end.rules.position(setup=end.setup)
    positions = list(accumulate(end.moves, Position.play, initial=first))
    known = _last_value(seat, end, limit)  # For seat 0.
    for ply in reversed(range(len(end.moves))):
        position, move = positions[ply], end.moves[ply]
        after = known.flipped_if(position.mover == 1)
        is_critical = after.proven and after.value < 0
        with located(partial(position_line, position.setup, position.moves)):
            other = seat.think_without(
                move, position, limit.times(CRITICAL_TIME if is_critical else 1)
            )
        if other.move == move:  # There is no other, or the player cannot leave a move out.
            other = other._replace(value=after.value)
        is_proven = (after.proven and other.proven) or _is_a_proven_win(after, other)
        before = Value(max(after.value, other.value), is_proven)
        known = before.flipped_if(position.mover == 1)
        yield Judgement(ply, position.mover, move, before, after, _line_of(seat, other.move))


def summarise(end: Position, judgements: Sequence[Judgement]) -> Review:
    """Find the mistakes among the moves that `judge_moves` has judged so far."""
    loser = loser_of(judgements)
    mistakes = []
    decisive = None
    for ply, seat, played, before, after, other_line in judgements:
        loss = before.value - after.value
        if loss >= LEAST_LOSS:
            mistakes.append(Mistake(ply, seat, played, other_line[0], round(loss, 3)))
            if not decisive and seat == loser and before.value > LOST and after.value <= LOSING:
                decisive = mistakes[-1]
    mistakes.sort(key=lambda mistake: (-mistake.loss, mistake.ply))
    return Review(end.result, mistakes, decisive)


def loser_of(judgements: Sequence[Judgement]) -> int | None:
    """Return the seat that has no way out where the moves stop, if there is one."""
    if not judgements:
        return None
    last = judgements[0]
    if last.after.value <= LOST:
        return last.seat
    return 1 - last.seat if -last.after.value <= LOST else None


def _last_value(seat: EngineSeat, end: Position, limit: Limit) -> Value:
    """Return the value for seat 0 of the position in which the moves stop."""
    if end.result is not None:
        return Value(end.result, proven=True)
    seat.begin(seed=1)
    with located(partial(position_line, end.setup, end.moves)):
        thought = seat.think(end, limit)
    return Value(thought.value, thought.proven).flipped_if(end.mover == 1)


def _is_a_proven_win(*values: Value | Thought) -> bool:
    return any(value.proven and value.value > 0 for value in values)


def _line_of(seat: EngineSeat, move: str) -> list[str]:
    """Return the move that the seat has just chosen, and those that it expects after it."""
    return next((line.moves for line in seat.lines(1) if line.moves[0] == move), [move])
