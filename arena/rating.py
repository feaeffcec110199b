"""Elo ratings that best explain a set of matches (the Bradley-Terry model)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pocketzero.arena.statistics import Z
from pocketzero.storage.records import MatchRecord


class Rating(NamedTuple):
    elo: float
    margin: float  # The half-width of its 95% interval.


def ratings(players: int, matches: Sequence[MatchRecord], anchor: int | None = 0) -> list[Rating]:
    """Return each player's rating above the anchor's, or with no anchor above their mean.

    Each match gets one drawn game added, which keeps a clean sweep finite. The matches must
    connect all players.
    """
    a, b, games, score = np.array([(m.a, m.b, m.evidence, m.score) for m in matches]).T
    a, b = a.astype(int), b.astype(int)
    points = games * score + 0.5
    games = games + 1
    strength = np.zeros(players)
    for _ in range(100):  # Newton's method, with steps kept short enough not to overshoot.
        expected = 1 / (1 + np.exp(strength[b] - strength[a]))
        surprise = points - games * expected
        weight = games * expected * (1 - expected)
        slope = np.bincount(a, surprise, players) - np.bincount(b, surprise, players)
        curvature = np.zeros((players, players))
        for row, column, sign in ((a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)):
            np.add.at(curvature, (row, column), sign * weight)
        step = np.linalg.solve(curvature[1:, 1:], slope[1:])
        strength[1:] += step / max(1, abs(step).max())
        if abs(step).max() < 1e-6:
            break
    covariance = np.pad(np.linalg.inv(curvature[1:, 1:]), (1, 0))
    if anchor != 0:
        shift = np.eye(players) - (1 / players if anchor is None else np.eye(players)[anchor])
        strength, covariance = shift @ strength, shift @ covariance @ shift.T
    errors = np.diag(covariance).clip(0) ** 0.5
    unit = 400 / math.log(10)
    return list(map(Rating, (strength * unit).tolist(), (Z * errors * unit).tolist()))
