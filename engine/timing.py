"""Time some work beside its baseline."""

import time
from collections.abc import Callable
from statistics import median
from typing import Any

REPEATS = 5

Rate = Callable[[], float]  # Does the work once, and returns its units a second.


def rate(work: Callable[[], float], clock: Callable[[], float] = time.process_time) -> Rate:
    """`work` returns how many units it did."""

    def timed() -> float:
        began = clock()
        return work() / (clock() - began)

    return timed


def measure(game: str, name: str, unit: str, ours: Rate, baseline: Rate | None) -> dict[str, Any]:
    """They take turns, so that a machine's changing speed meets both. A first round warms up."""
    rounds = [(ours(), baseline() if baseline else 1) for _ in range(1 + REPEATS)][1:]
    values, ratios = [value for value, _ in rounds], [value / other for value, other in rounds]
    compared = {
        "baseline": median(other for _, other in rounds),
        "ratio": median(ratios),
        "ratio_low": min(ratios),
        "ratio_high": max(ratios),
    }
    record = {"game": game, "name": name, "value": median(values), "unit": unit}
    spread = {"low": min(values), "high": max(values)}
    return record | spread | (compared if baseline else dict.fromkeys(compared))


def describe(record: dict[str, Any]) -> str:
    text = "{game:12} {name:28} {value:11,.0f} {unit}".format(**record)
    if record["ratio"] is not None:
        return (
            text
            + ", {ratio:.2f} ({ratio_low:.2f} to {ratio_high:.2f}) times {baseline:,.0f}".format(
                **record
            )
        )
    return text + (" ({low:,.0f} to {high:,.0f})".format(**record) if "low" in record else "")
