"""What came of a match, from player A's side."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from pocketzero.arena.seats import Forfeit
from pocketzero.arena.statistics import elo, interval


@dataclass(frozen=True)
class Played:
    setup: str
    moves: tuple[str, ...]
    followed: bool  # Whether it began with its opening.
    a_seat: int
    points: float  # A's: 1, 0.5 or 0.
    forfeit: Forfeit | None  # The loser's.
    seconds: list[float]  # A's thinking time, then B's.
    thought_moves: list[int]

    def log(self, labels: tuple[str, str]) -> dict[str, object]:
        """As a line of a positions file. `labels` are A's and B's."""
        loser = self.a_seat ^ int(self.points)
        return {
            "players": labels[::-1] if self.a_seat else labels,
            "a_seat": self.a_seat,
            "setup": self.setup or None,
            "moves": self.moves,
            "result": None if self.forfeit else round(2 * self.points - 1) * (1 - 2 * self.a_seat),
            "forfeit": self.forfeit and {"seat": loser, "reason": str(self.forfeit)},
        }


Pair = tuple[Played, Played]


@dataclass(frozen=True)
class Result:
    pairs: list[Pair]

    @cached_property
    def games(self) -> list[Played]:
        return [game for pair in self.pairs for game in pair]

    @cached_property
    def samples(self) -> list[float]:
        """Each pair's score. A pair that repeats another is no new evidence, and is left out."""
        distinct = {(a.setup, a.moves, b.moves): (a.points + b.points) / 2 for a, b in self.pairs}
        return list(distinct.values())

    @property
    def distinct(self) -> int:
        """Count the games that are evidence: those of the pairs that repeat no other."""
        return 2 * len(self.samples)

    @property
    def score(self) -> float:
        return fmean(game.points for game in self.games)

    @property
    def interval(self) -> tuple[float, float]:
        return interval(self.samples, self.score)

    def ms_a_move(self, side: int) -> float:
        moves = sum(game.thought_moves[side] for game in self.games)
        return 1000 * sum(game.seconds[side] for game in self.games) / max(1, moves)

    def forfeits(self, side: int) -> list[Forfeit]:
        return [game.forfeit for game in self.games if game.forfeit and game.points == side]

    def by_seat(self, seat: int) -> dict[str, float]:
        """A's score from one seat. Its interval counts a game that was repeated only once."""
        games = [game for game in self.games if game.a_seat == seat]
        score = fmean(game.points for game in games)
        distinct = list({(game.setup, game.moves): game.points for game in games}.values())
        low, high = interval(distinct, score)
        figures = {"score": score, "low": low, "high": high, "distinct": len(distinct)}
        return {f"seat{seat}_{key}": value for key, value in figures.items()}

    def figures(self) -> dict[str, float]:
        points, (low, high) = [game.points for game in self.games], self.interval
        return {
            "games": len(points),
            "wins": points.count(1),
            "draws": points.count(0.5),
            "losses": points.count(0),
            "score": self.score,
            "score_low": low,
            "score_high": high,
            "elo": elo(self.score),
            "elo_low": elo(low),
            "elo_high": elo(high),
            "distinct_games": len({(game.setup, game.moves, game.a_seat) for game in self.games}),
            "unfollowed_openings": sum(not game.followed for game in self.games),
            "a_ms": self.ms_a_move(0),
            "b_ms": self.ms_a_move(1),
            "a_forfeits": len(self.forfeits(0)),
            "b_forfeits": len(self.forfeits(1)),
            **self.by_seat(0),
            **self.by_seat(1),
        }


def describe(figures: dict[str, float]) -> str:
    return (
        "{score:.1%} (95% interval {score_low:.1%} to {score_high:.1%}) in {games:.0f} games: "
        "+{wins:.0f} ={draws:.0f} -{losses:.0f}"
    ).format(**figures)


def describe_seats(figures: dict[str, float]) -> str:
    return (
        "As seat 0: {seat0_score:.1%} ({seat0_low:.1%} to {seat0_high:.1%}). "
        "As seat 1: {seat1_score:.1%} ({seat1_low:.1%} to {seat1_high:.1%})."
    ).format(**figures)


def caveats(figures: dict[str, float]) -> list[str]:
    """What makes a score less than a fair measure."""
    notes = {
        "unfollowed_openings": "In {:.0f} games a program ignored the random opening. Its "
        "opponent's first moves may still have been random, which favours the program.",
        "a_forfeits": "The scored player forfeited {:.0f} games.",
        "b_forfeits": "Its opponent forfeited {:.0f} games.",
    }
    return [note.format(figures[key]) for key, note in notes.items() if figures[key]]
