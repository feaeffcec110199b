"""Scores, their intervals and the sequential test. A pair of games is one sample."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

Z = 1.959964  # Intervals are 95%.
MAX_ELO = 1200.0  # Stands for a score of 1, whose Elo is infinite.


def elo(score: float) -> float:
    if not 0 < score < 1:
        return math.copysign(MAX_ELO, score - 0.5)
    return max(-MAX_ELO, min(MAX_ELO, 400 * math.log10(score / (1 - score))))


def expected_score(elo: float) -> float:
    return float(1 / (1 + 10 ** (-elo / 400)))


def effective_count(repeats: Iterable[int]) -> float:
    """Return how many independent samples a mean is worth, given how often each one occurs in it.

    This is Kish's effective sample size. It never exceeds the number of different samples.
    """
    counts = list(repeats)
    return sum(counts) ** 2 / sum(count**2 for count in counts)


def _padded(pairs: list[float], evidence: float | None) -> tuple[float, float]:
    """Return the mean and its variance after adding two lost and two won pairs (Agresti-Coull).

    Without them a short or one-sided match would claim to be certain.
    """
    weight = 1 if evidence is None else evidence / len(pairs)
    count = weight * len(pairs) + 4
    mean = (weight * sum(pairs) + 2) / count
    mean_square = (weight * sum(pair**2 for pair in pairs) + 2) / count
    return mean, (mean_square - mean**2) / count


def interval(pairs: list[float], evidence: float | None = None) -> tuple[float, float]:
    """Return the 95% interval of the true score, given each pair's mean score.

    Where games repeat, `evidence` is the number of independent pairs that they are worth. The
    interval is widened to include the mean of the pairs.
    """
    mean, variance = _padded(pairs, evidence)
    score = fmean(pairs)
    low, high = max(0.0, mean - Z * variance**0.5), min(1.0, mean + Z * variance**0.5)
    return min(low, score), max(high, score)


@dataclass(frozen=True)
class SequentialTest:
    """Wald's test between two Elo differences, with 5% error either way."""

    low: float
    high: float

    def verdict(self, pairs: list[float], evidence: float | None = None) -> bool | None:
        """Return True for `high`, False for `low`, or None while more games are needed."""
        mean, variance = _padded(pairs, evidence)
        low, high = expected_score(self.low), expected_score(self.high)
        log_ratio = (high - low) * (2 * mean - low - high) / (2 * variance)
        return log_ratio > 0 if abs(log_ratio) >= math.log(19) else None


CLEAR = SequentialTest(-15, 15)  # It ends a match once one side is clearly the better.
