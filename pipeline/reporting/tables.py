"""The rows of the tables that runs and sweeps write. Their fields are the files' columns."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass

WHOLE = 100  # The percentage of a run that its bot has learned.


@dataclass(frozen=True, kw_only=True)
class CandidateRow:
    """A student in students.csv. Its score is against its teacher."""

    name: str
    characters: int
    weights: int  # In the first layer, once that is expanded.
    stored: int
    bits: float  # For each stored weight.
    ms: float
    games: int  # 0 if it is the teacher.
    score: float
    score_low: float
    score_high: float
    elo: int
    chosen: bool


@dataclass(frozen=True, kw_only=True)
class RatingRow:
    """An entrant of a sweep's tournament, in ratings.csv."""

    game: str
    job: str
    percent: int  # How far through its run's positions the net was taken.
    positions: int  # The positions that the net has learned from.
    elo: int  # Above the mean.
    elo_low: int
    elo_high: int
    score: float
    games: int
    ms: float


@dataclass(frozen=True, kw_only=True)
class DuelRow:
    """One arm of a sweep against another, in duels.csv."""

    game: str
    arm: str
    percent: int
    opponent: str
    score: float
    score_low: float  # The interval covers the luck of the games.
    score_high: float
    worst: float  # The lowest score of a single pair of seeds.
    best: float  # The highest score of a single pair of seeds.
    games: int
    ms: float


def arm_of(job: str) -> str:
    """Return the name of a job's arm: of the jobs that differ from it only in their seed."""
    return re.sub(r"(^|,)seed=\d+", "", job).lstrip(",")


def as_csv(rows: Sequence[CandidateRow | RatingRow | DuelRow]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, asdict(rows[0]))
    writer.writeheader()
    writer.writerows(map(asdict, rows))
    return text.getvalue()
