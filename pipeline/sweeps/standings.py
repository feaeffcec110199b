"""What a tournament's games say: each entrant's rating, and each arm's score against the others.

An arm is the jobs that differ only in their seed.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from pocketzero.arena.players import NetPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.results import Result
from pocketzero.arena.statistics import interval
from pocketzero.pipeline.reporting.tables import WHOLE, DuelRow, RatingRow, arm_of

Results = Mapping[tuple[int, int], Result]  # By the numbers of the entrants A and B.


class Entrant(NamedTuple):
    """A tournament's player: a job's bot, or one of its earlier nets."""

    job: str
    percent: int  # How far through its run's positions the net was taken.
    positions: int  # The positions that the net has learned from.
    player: NetPlayer


def rating_rows(
    field: Sequence[Entrant], results: Results, game: str, ms: float
) -> list[RatingRow]:
    """Rate the entrants, the strongest first."""
    matches = [result.record(a, b) for (a, b), result in results.items()]
    rows = []
    for number, (elo, margin) in enumerate(ratings(len(field), matches, anchor=None)):
        own = [match for match in matches if number in (match.a, match.b)]
        games = sum(match.games for match in own)
        points = sum(m.games * (m.score if m.a == number else 1 - m.score) for m in own)
        entrant = field[number]
        row = RatingRow(
            game=game,
            job=entrant.job,
            percent=entrant.percent,
            positions=entrant.positions,
            elo=round(elo),
            elo_low=math.floor(elo - margin),
            elo_high=math.ceil(elo + margin),
            score=points / games,
            games=games,
            ms=ms,
        )
        rows.append(row)
    return sorted(rows, key=lambda row: -row.elo)


def duel_rows(field: Sequence[Entrant], results: Results, game: str, ms: float) -> list[DuelRow]:
    """Score each arm against each other one, over all their seeds."""
    met = defaultdict[tuple[str, int, str], list[list[float]]](list)
    evidence = defaultdict[tuple[str, int, str], float](float)
    arms = list(dict.fromkeys(arm_of(entrant.job) for entrant in field))
    for numbers, result in results.items():
        pair = [field[number] for number in numbers]
        a, b = sorted(pair, key=lambda one: (one.percent, arms.index(arm_of(one.job))))
        if arm_of(a.job) != arm_of(b.job):
            scores = [score if a is pair[0] else 1 - score for score in result.samples]
            met[arm_of(a.job), a.percent, arm_of(b.job)].append(scores)
            evidence[arm_of(a.job), a.percent, arm_of(b.job)] += result.evidence
    rows = []
    for (arm, percent, opponent), matches in met.items():
        pooled = [score for scores in matches for score in scores]
        means = [fmean(scores) for scores in matches]
        low, high = interval(pooled, evidence[arm, percent, opponent])
        row = DuelRow(
            game=game,
            arm=arm,
            percent=percent,
            opponent=opponent,
            score=fmean(pooled),
            score_low=low,
            score_high=high,
            worst=min(means),
            best=max(means),
            games=2 * len(pooled),
            ms=ms,
        )
        rows.append(row)
    return sorted(rows, key=lambda row: -row.percent)


def describe_ratings(rows: list[RatingRow]) -> str:
    names = [row.job if row.percent == WHOLE else f"{row.job} at {row.percent}%" for row in rows]
    width = max(map(len, names))
    lines = (
        f"{name:{width}}  {row.elo:+5} ({row.elo_low:+} to {row.elo_high:+})  "
        f"{row.score:.1%} of {row.games} games of {row.game} at {row.ms:g} ms"
        for name, row in zip(names, rows, strict=True)
    )
    return "\n".join([f"{'job':{width}}    Elo above the mean (95% interval)", *lines])


def describe_duels(rows: list[DuelRow]) -> str:
    """Describe the duels between the arms' bots, and leave out those of earlier nets."""
    return "\n".join(
        f"{row.arm} against {row.opponent}: {row.score:.1%} ({row.score_low:.1%} to "
        f"{row.score_high:.1%}) in {row.games} games, and {row.worst:.0%} to {row.best:.0%} by seed"
        for row in rows
        if row.percent == WHOLE
    )
