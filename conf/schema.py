"""The settings of `train`, `distill` and `book`.

A setting that is left as None is filled in from the game, the time and the cores.
"""

from dataclasses import dataclass, field
from typing import Any


def within(default: Any, low: float, high: float) -> Any:
    """Return a dataclass field with a default and an inclusive range."""
    return field(default=default, metadata={"range": (low, high)})


@dataclass
class Run:
    dir: str | None = None  # runs/GAME
    shard_gigabytes: float | None = within(None, 0, 10**9)  # Beyond this, old shards are deleted.


@dataclass
class Teacher:
    hidden: list[int] | None = None  # One or two widths.


@dataclass
class Student:
    hidden: list[int] | None = None  # The one shape to try.
    encoder: str | None = None
    # The most students to try. With more, each gets less training and fewer games.
    candidates: int | None = within(None, 1, 100)


@dataclass
class Search:
    """The search's constants in self-play, at the gate and in the bot."""

    c: float | None = within(None, 0, 10)  # Higher searches wider, lower deeper.
    mean: float | None = within(None, 0, 1)  # The mean's share in a move's rank, beside minimax.
    trust: float | None = within(None, 0, 10)  # How much visits count in the final choice.
    correction: float | None = within(None, 0, 1)  # The share of the net's errors that it offsets.
    blend: float | None = within(None, 0, 1)  # The share of the net's own value in a new node's.


@dataclass
class SelfPlay:
    evals: int | None = within(None, 1, 10**7)  # Per move: better targets, or more of them.
    opening_plies: int = within(8, 0, 1000)  # A game starts with up to this many random moves.
    temperature: float = within(0.03, 0, 10)  # Noise on move values: variety, or clean results.
    side_games: float = within(0.05, 0, 100)  # Per ply. They show what a bad move leads to.
    side_plies: int = within(8, 1, 10**6)  # The length of a side game.
    start_positions: str | None = None  # A positions file, for games to begin in.
    start_share: float = within(0.25, 0, 1)  # Of the games begin there, or at the book's leaves.
    replay: str | None = None  # A run whose stored games take the place of self-play.
    positions: int = within(200_000, 1, 10**9)  # Per iteration, when `iterations` is set.


@dataclass
class Learner:
    batch: int = within(2048, 2, 2**20)
    rate: float = within(0.01, 1e-9, 10)  # AdamW's. It falls to a tenth over the run.
    decay: float = within(0.1, 0, 10)  # AdamW's. A net that could learn its games needs more.
    reuse: float = within(4, 0.01, 1000)  # Positions learned per position played.
    horizon: float = within(0.85, 0, 1)  # TD lambda: 0 learns search values, and 1 results.
    window_share: float = within(0.3, 0, 1)  # Batches come from this newest share of all games.
    window_megabytes: float = within(1024.0, 0.01, 2**20)  # The replay window's memory limit.
    share: bool = True  # Input weights are tied across the symmetries, and built from factors.


@dataclass
class Q:
    """The settings of Q-learning, for method=q."""

    random_share: float = within(0.1, 0, 1)  # This first share of the run is against random play.
    target_steps: int = within(25, 1, 10**6)  # The target nets stay frozen for this long.
    discount: float = within(1.0, 0, 1)  # Per ply.


@dataclass
class Gate:
    games: int = within(1000, 2, 10**6)  # Against the best net. Fewer when the result is clear.
    evals: int = within(64, 1, 10**7)  # Per move, in the gate's and the rating's games.
    opening_plies: int | None = within(None, 0, 1000)  # Random moves that open those games.
    rating_games: int = within(100, 2, 10**6)  # Against an earlier net.
    reference_games: int = within(200, 2, 10**6)  # Fewer when they would take too long.
    reference_ms: float = within(0.25, 0.01, 60_000)  # Per move, for both sides.


@dataclass
class Export:
    limit: int = within(100_000, 1, 10**8)  # In UTF-16 code units.
    games: int = within(400, 2, 10**6)  # At most, in each match that measures a student.
    # The most time a move in those matches. By default, they come as near the arena's as they can.
    ms: float | None = within(None, 0.01, 60_000)
    every_minutes: float = within(50.0, 0.01, 10**7)  # A long run starts on a bot this often.


@dataclass
class Book:
    share: float = within(0.05, 0, 0.5)  # Of the run's time, for growing the opening book.
    evals: int | None = within(None, 1, 10**10)  # Per position. As many as a bot has in a turn.
    positions: int | None = within(None, 1, 10**9)  # It stops early after so many new ones.
    limit: int | None = within(None, 0, 10**8)  # Characters in the bot. Otherwise matches decide.
    games: str | None = None  # A log of games to learn from, such as those lost in the arena.


@dataclass
class Tournament:
    """The tournament at the end of a sweep."""

    # Each run's nets from these percentages of its positions enter too.
    earlier: list[int] = field(default_factory=list, metadata={"range": (1, 99)})


@dataclass
class Tracking:
    uri: str | None = None  # $MLFLOW_TRACKING_URI, or else SQLite in runs/mlflow.db.
    experiment: str | None = None  # The game's name.


@dataclass
class Config:
    game: str | None = None
    encoder: str | None = None
    # These three are Hydra groups. A method is one of pipeline/methods/, and may have no preset.
    method: str = "search"
    recipe: str = field(default="fitted", metadata={"choices": ("fitted", "articles")})
    scale: str = field(default="machine", metadata={"choices": ("machine", "cluster")})
    cluster: str | None = None  # Its address, `auto` or `local`. Otherwise $RAY_ADDRESS, or local.
    from_: str | None = None  # A run, a net or a file of games to start from. The key is `from`.
    minutes: float | None = within(None, 0.01, 10**7)  # Wall time. 5 unless `iterations` is set.
    iterations: int | None = within(None, 1, 10**6)  # Counts work, so a seed repeats its teacher.
    seed: int = within(1, 0, 2**62)
    reference: str = "mcts"  # The fixed opponent: any player.
    device: str = field(default="auto", metadata={"choices": ("auto", "cpu", "cuda")})
    cores: int | None = within(None, 1, 100_000)
    run: Run = field(default_factory=Run)
    teacher: Teacher = field(default_factory=Teacher)
    student: Student = field(default_factory=Student)
    search: Search = field(default_factory=Search)
    selfplay: SelfPlay = field(default_factory=SelfPlay)
    learner: Learner = field(default_factory=Learner)
    q: Q = field(default_factory=Q)
    gate: Gate = field(default_factory=Gate)
    book: Book = field(default_factory=Book)
    export: Export = field(default_factory=Export)
    tournament: Tournament = field(default_factory=Tournament)
    tracking: Tracking = field(default_factory=Tracking)
