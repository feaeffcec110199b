"""What came of a match, from player A's side."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, harmonic_mean
from typing import NamedTuple

from pocketzero.arena.seats import Forfeit
from pocketzero.arena.statistics import SequentialTest, effective_count, elo, interval
from pocketzero.storage.records import MatchRecord


@dataclass(frozen=True)
class Played:
    """One finished game of a match."""

    setup: str
    moves: tuple[str, ...]
    followed: bool  # Whether it began with its opening.
    a_seat: int
    points: float  # A's: 1, 0.5 or 0.
    forfeit: Forfeit | None  # The loser's.
    seconds: list[float]  # A's thinking time, then B's.
    thought_moves: list[int]  # How many turns A chose, then B. Forced opening moves do not count.
    opening: int = 0  # The number of first moves that the match imposed.

    def log(self, labels: tuple[str, str]) -> dict[str, object]:
        """Return the game as a line of a positions file. `labels` are A's and B's."""
        result, forfeit = None, None
        if self.forfeit:
            loser = self.a_seat if self.points == 0 else 1 - self.a_seat
            forfeit = {"seat": loser, "reason": str(self.forfeit)}
        else:
            result = round(2 * self.points - 1) * (1 - 2 * self.a_seat)  # For seat 0.
        return {
            "players": labels[::-1] if self.a_seat else labels,
            "a_seat": self.a_seat,
            "setup": self.setup or None,
            "moves": self.moves,
            "opening": self.opening,
            "result": result,
            "forfeit": forfeit,
        }


Pair = tuple[Played, Played]


class SeatScore(NamedTuple):
    """A's score from one seat, with its 95% interval."""

    score: float
    low: float
    high: float
    distinct: int  # The number of different games.


@dataclass(frozen=True, kw_only=True)
class MatchResult:
    """A match in figures, from A's side. Scores run from 0 to 1, and intervals are 95%."""

    games: int
    wins: int
    draws: int
    losses: int
    score: float
    score_low: float
    score_high: float
    elo: float
    elo_low: float
    elo_high: float
    distinct_games: int
    unfollowed_openings: int  # Games in which an outside program chose its own first moves.
    a_ms: float  # The mean time a move.
    b_ms: float
    a_forfeits: int
    b_forfeits: int
    seat0_score: float  # A's, from that seat.
    seat0_low: float
    seat0_high: float
    seat0_distinct: int
    seat1_score: float
    seat1_low: float
    seat1_high: float
    seat1_distinct: int
    openings: str = "random"  # Their kind, or the name of their file.
    sprt: str | None = None  # The verdict of a sequential test.


@dataclass(frozen=True)
class Result:
    """A match's games."""

    pairs: list[Pair]
    openings: str

    @cached_property
    def games(self) -> list[Played]:
        return [game for pair in self.pairs for game in pair]

    @cached_property
    def samples(self) -> list[float]:
        """List each pair's score."""
        return [(first.points + second.points) / 2 for first, second in self.pairs]

    @cached_property
    def evidence(self) -> float:
        """Return how many independent pairs the games are worth. A repeated game adds nothing."""
        return harmonic_mean([effective_count(self._repeats(seat).values()) for seat in (0, 1)])

    @property
    def score(self) -> float:
        return fmean(game.points for game in self.games)

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.samples, self.evidence)

    def verdict(self, test: SequentialTest) -> bool | None:
        return test.verdict(self.samples, self.evidence)

    def ms_a_move(self, side: int) -> float:
        """Return the mean milliseconds a move of player A (`side` 0) or B (`side` 1)."""
        moves = sum(game.thought_moves[side] for game in self.games)
        return 1000 * sum(game.seconds[side] for game in self.games) / max(1, moves)

    def forfeits(self, side: int) -> list[Forfeit]:
        """List the forfeits of player A (`side` 0) or B (`side` 1)."""
        return [game.forfeit for game in self.games if game.forfeit and game.points == side]

    def record(self, a: int, b: int) -> MatchRecord:
        """Return the record that ratings use, as a match between players number `a` and `b`."""
        return MatchRecord(a, b, len(self.games), self.score, round(2 * self.evidence))

    def from_seat(self, seat: int) -> SeatScore:
        """Return A's score from one seat. A repeated game does not narrow its interval."""
        points = [game.points for game in self.games if game.a_seat == seat]
        repeats = self._repeats(seat)
        low, high = interval(points, effective_count(repeats.values()))
        return SeatScore(fmean(points), low, high, len(repeats))

    def _repeats(self, seat: int) -> Counter[tuple[str, tuple[str, ...]]]:
        """Count how often each game occurred with A in this seat."""
        return Counter((game.setup, game.moves) for game in self.games if game.a_seat == seat)

    def figures(self) -> MatchResult:
        points = [game.points for game in self.games]
        low, high = self.interval
        seat0, seat1 = self.from_seat(0), self.from_seat(1)
        return MatchResult(
            games=len(points),
            wins=points.count(1),
            draws=points.count(0.5),
            losses=points.count(0),
            score=self.score,
            score_low=low,
            score_high=high,
            elo=elo(self.score),
            elo_low=elo(low),
            elo_high=elo(high),
            distinct_games=len({(game.setup, game.moves, game.a_seat) for game in self.games}),
            unfollowed_openings=sum(not game.followed for game in self.games),
            a_ms=self.ms_a_move(0),
            b_ms=self.ms_a_move(1),
            a_forfeits=len(self.forfeits(0)),
            b_forfeits=len(self.forfeits(1)),
            seat0_score=seat0.score,
            seat0_low=seat0.low,
            seat0_high=seat0.high,
            seat0_distinct=seat0.distinct,
            seat1_score=seat1.score,
            seat1_low=seat1.low,
            seat1_high=seat1.high,
            seat1_distinct=seat1.distinct,
            openings=self.openings,
        )


def describe(result: MatchResult) -> str:
    return (
        f"{result.score:.1%} (95% interval {result.score_low:.1%} to {result.score_high:.1%}) "
        f"in {result.games} games: +{result.wins} ={result.draws} -{result.losses}"
    )


def describe_seats(result: MatchResult) -> str:
    return (
        f"As seat 0: {result.seat0_score:.1%} ({result.seat0_low:.1%} to {result.seat0_high:.1%}). "
        f"As seat 1: {result.seat1_score:.1%} ({result.seat1_low:.1%} to {result.seat1_high:.1%})."
    )


def caveats(result: MatchResult) -> list[str]:
    """List what makes a score less than a fair measure."""
    notes = []
    if result.unfollowed_openings:
        notes.append(
            f"In {result.unfollowed_openings} games a program ignored the opening. Its "
            "opponent's first moves may still have been forced, which favours the program."
        )
    if result.a_forfeits:
        notes.append(f"The scored player forfeited {result.a_forfeits} games.")
    if result.b_forfeits:
        notes.append(f"Its opponent forfeited {result.b_forfeits} games.")
    return notes
