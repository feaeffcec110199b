"""Elo ratings that best explain a set of matches (the Bradley-Terry model)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from pocketzero.arena.statistics import Z

Matches = Sequence[Mapping[str, float]]
Estimate = tuple[float, float]  # Elo, and the half-width of its interval.


def ratings(players: int, matches: Matches, centred: bool = False) -> list[Estimate]:
    """Each player's rating above player 0, or above their mean."""
    return weighted_ratings(np.eye(players) - centred / players, matches)


def weighted_ratings(weights: NDArray[np.float64], matches: Matches) -> list[Estimate]:
    """For each row of `weights`, that sum of the players' ratings above player 0.

    A match has the players `a` and `b`, its `games`, and `score` for a. Each gets one drawn game
    added, which keeps a clean sweep finite. The matches must connect all players.
    """
    players = weights.shape[1]
    a, b, games, score = (
        np.array([match[key] for match in matches]) for key in ("a", "b", "games", "score")
    )
    a, b, points, games = a.astype(int), b.astype(int), games * score + 0.5, games + 1
    strength = np.zeros(players)
    for _ in range(100):  # Newton's method, with steps kept short enough not to overshoot.
        expected = 1 / (1 + np.exp(strength[b] - strength[a]))
        surprise, weight = points - games * expected, games * expected * (1 - expected)
        slope = np.bincount(a, surprise, players) - np.bincount(b, surprise, players)
        curvature = np.zeros((players, players))
        for row, column, sign in ((a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)):
            np.add.at(curvature, (row, column), sign * weight)
        step = np.linalg.solve(curvature[1:, 1:], slope[1:])
        strength[1:] += step / max(1, abs(step).max())
        if abs(step).max() < 1e-6:
            break
    covariance = np.pad(np.linalg.inv(curvature[1:, 1:]), (1, 0))
    strength, errors = weights @ strength, (weights @ covariance * weights).sum(1) ** 0.5
    unit = 400 / math.log(10)
    return list(zip((strength * unit).tolist(), (Z * errors * unit).tolist(), strict=True))
