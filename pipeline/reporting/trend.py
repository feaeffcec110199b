"""A run's strength over its iterations: a smooth curve through the matches between its nets.

The gate's matches cannot give it. A net is promoted by the very games that measure it, so a chain
of promotions climbs by luck alone. But each net also plays an earlier one that its number fixes.
The curve is fitted to those matches, and is straight in the logarithm of the iteration between
knots: the last iteration, half of that, a quarter and so on.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pocketzero.arena.statistics import Z
from pocketzero.storage.records import MatchRecord

ELO_PER_LOGIT = 400 / math.log(10)

Array = NDArray[np.float64]


class Estimate(NamedTuple):
    elo: float
    margin: float  # The half-width of its 95% interval.

    @property
    def low(self) -> float:
        return self.elo - self.margin

    @property
    def high(self) -> float:
        return self.elo + self.margin

    def __str__(self) -> str:
        elo, low, high = round(self.elo), round(self.low), round(self.high)
        return f"{elo:+,} Elo (95% interval {low:+,} to {high:+,})"


def scheduled_matches(matches: Sequence[MatchRecord]) -> list[MatchRecord]:
    """Return each net's last match, whose opponent did not depend on any result."""
    return list({match.a: match for match in matches}.values())


class Trend:
    """The curve of a run's nets up to number `last`."""

    def __init__(self, matches: Sequence[MatchRecord], last: int) -> None:
        self._knots = sorted(last >> halvings for halvings in range(last.bit_length()))
        used = [match for match in scheduled_matches(matches) if match.a <= last]
        design = np.array([self._shares(match.a) - self._shares(match.b) for match in used])
        games = np.array([match.evidence for match in used], float)
        points = games * np.array([match.score for match in used])
        # One more draw in each match keeps a clean sweep finite.
        heights, covariance = _logistic_regression(design, points + 0.5, games + 1)
        self._heights = ELO_PER_LOGIT * heights
        self._covariance = ELO_PER_LOGIT**2 * covariance

    def gain(self, iteration: int, over: int = 0) -> Estimate:
        """Return the Elo of one iteration above another, by default the net that began the run."""
        difference = self._shares(iteration) - self._shares(over)
        variance = difference @ self._covariance @ difference
        return Estimate(float(difference @ self._heights), Z * math.sqrt(variance))

    def _shares(self, iteration: int) -> Array:
        """Return each knot's share in the curve's height at an iteration. That of net 0 is 0."""
        numbers = np.arange(len(self._knots), dtype=np.float64)
        if not iteration:
            return np.zeros_like(numbers)
        place = float(np.interp(math.log(iteration), np.log(self._knots), numbers))
        shares: Array = np.maximum(0, 1 - np.abs(numbers - place))
        return shares


def _logistic_regression(design: Array, points: Array, games: Array) -> tuple[Array, Array]:
    """Return the coefficients that best explain each match's points, and their covariance.

    Nets scatter about the curve, so the covariance grows with a misfit that luck does not explain.
    """
    matches, count = design.shape
    coefficients = np.zeros(count)
    for _ in range(100):  # Newton's method, with steps kept short enough not to overshoot.
        expected = 1 / (1 + np.exp(-design @ coefficients))
        surprise = points - games * expected
        variance = games * expected * (1 - expected)
        covariance = np.linalg.inv(design.T * variance @ design)
        step = covariance @ design.T @ surprise
        coefficients += step / max(1, abs(step).max())
        if abs(step).max() < 1e-6:
            break
    dispersion = np.sum(surprise**2 / variance) / max(1, matches - count)
    return coefficients, covariance * max(1, dispersion)


def elo_curve(matches: Sequence[MatchRecord], last: int) -> list[Estimate]:
    """Return the Elo of the iterations from 1 to `last`, above the net that began the run."""
    if not last:
        return []
    trend = Trend(matches, last)
    return [trend.gain(iteration) for iteration in range(1, last + 1)]
