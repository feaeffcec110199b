"""What a tournament's games say: each entrant's rating, and each arm's score against the others.

An arm is the jobs that differ only in their seed.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from pocketzero.arena.players import NetPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.results import Result
from pocketzero.arena.statistics import interval
from pocketzero.pipeline.tables import Row

WHOLE = 100  # Percent of a run, which its bot has learned.

Results = Mapping[tuple[int, int], Result]  # By the numbers of the entrants A and B.


class Entrant(NamedTuple):
    job: str
    percent: int  # Of its run's positions,
    positions: int  # and how many of them it has learned from.
    player: NetPlayer


def arm_of(job: str) -> str:
    return re.sub(r"(^|,)seed=\d+", "", job).lstrip(",")


def rating_rows(field: Sequence[Entrant], results: Results) -> list[Row]:
    matches = [
        {
            "a": a,
            "b": b,
            "games": len(result.games),
            "distinct": result.distinct,
            "score": result.score,
        }
        for (a, b), result in results.items()
    ]
    rows = []
    for number, (elo, margin) in enumerate(ratings(len(field), matches, anchor=None)):
        own = [match for match in matches if number in (match["a"], match["b"])]
        games = sum(match["games"] for match in own)
        points = sum(m["games"] * (m["score"] if m["a"] == number else 1 - m["score"]) for m in own)
        job, percent, positions, _ = field[number]
        rows.append(
            {"job": job, "percent": percent, "positions": positions, "elo": round(elo)}
            | {"elo_low": math.floor(elo - margin), "elo_high": math.ceil(elo + margin)}
            | {"score": points / games, "games": games}
        )
    return sorted(rows, key=lambda row: -row["elo"])


def duel_rows(field: Sequence[Entrant], results: Results) -> list[Row]:
    """The interval covers the luck of the games. `worst` and `best` show that of the seeds."""
    met = defaultdict[tuple[str, int, str], list[list[float]]](list)
    arms = list(dict.fromkeys(arm_of(entrant.job) for entrant in field))
    for numbers, result in results.items():
        pair = [field[number] for number in numbers]
        a, b = sorted(pair, key=lambda one: (one.percent, arms.index(arm_of(one.job))))
        if arm_of(a.job) != arm_of(b.job):
            scores = [score if a is pair[0] else 1 - score for score in result.samples]
            met[arm_of(a.job), a.percent, arm_of(b.job)].append(scores)
    rows = []
    for (arm, percent, opponent), matches in met.items():
        pooled, means = [score for scores in matches for score in scores], list(map(fmean, matches))
        score, (low, high) = fmean(pooled), interval(pooled)
        rows.append(
            {"arm": arm, "percent": percent, "opponent": opponent, "score": score}
            | {"score_low": low, "score_high": high}
            | {"worst": min(means), "best": max(means), "games": 2 * len(pooled)}
        )
    return sorted(rows, key=lambda row: -row["percent"])


def describe_ratings(rows: list[Row]) -> str:
    names = [row["job"] + f" at {row['percent']}%" * (row["percent"] < WHOLE) for row in rows]
    width = max(map(len, names))
    line = (
        "{name:{width}}  {elo:+5} ({elo_low:+} to {elo_high:+})  "
        "{score:.1%} of {games} games of {game} at {ms:g} ms"
    )
    lines = (line.format(**row, name=n, width=width) for n, row in zip(names, rows, strict=True))
    return "\n".join([f"{'job':{width}}    Elo above the mean (95% interval)", *lines])


def describe_duels(rows: list[Row]) -> str:
    """Those between the bots."""
    line = (
        "{arm} against {opponent}: {score:.1%} ({score_low:.1%} to {score_high:.1%}) in {games} "
        "games, and {worst:.0%} to {best:.0%} by seed"
    )
    return "\n".join(line.format(**row) for row in rows if row["percent"] == WHOLE)
