"""Time some work beside its baseline."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median

REPEATS = 5

Rate = Callable[[], float]  # Does the work once, and returns its units a second.


@dataclass(frozen=True)
class Measurement:
    """The median of some rounds with their range, and the same for the ratio to any baseline."""

    game: str
    name: str
    value: float
    unit: str
    low: float
    high: float
    baseline: float | None = None
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None

    def __str__(self) -> str:
        text = f"{self.game:12} {self.name:28} {self.value:11,.0f} {self.unit}"
        if self.ratio is None:
            return f"{text} ({self.low:,.0f} to {self.high:,.0f})"
        spread = f"{self.ratio_low:.2f} to {self.ratio_high:.2f}"
        return f"{text}, {self.ratio:.2f} ({spread}) times {self.baseline:,.0f}"


def rate(work: Callable[[], float], clock: Callable[[], float] = time.process_time) -> Rate:
    """Return a function that times one call of `work`, which returns how many units it did."""

    def timed() -> float:
        began = clock()
        return work() / (clock() - began)

    return timed


def measure(game: str, name: str, unit: str, ours: Rate, baseline: Rate | None) -> Measurement:
    """Time `ours` and `baseline` in turns, so that changes in the machine's speed affect both.

    A first round warms up, and is not counted.
    """
    rounds = [(ours(), baseline() if baseline else 1) for _ in range(1 + REPEATS)][1:]
    values = [value for value, _ in rounds]
    ratios = [value / other for value, other in rounds]
    alone = Measurement(game, name, median(values), unit, low=min(values), high=max(values))
    if not baseline:
        return alone
    return replace(
        alone,
        baseline=median(other for _, other in rounds),
        ratio=median(ratios),
        ratio_low=min(ratios),
        ratio_high=max(ratios),
    )
