"""Find the gentlest rounding with which a net fits its limit."""

from collections.abc import Callable


def lowest_fitting(
    fits: Callable[[float], bool], low: float, high: float, tolerance: float
) -> float:
    """Return the lowest value that `fits` accepts, to within `tolerance`, or else `high`."""
    while high - low > tolerance:
        middle = (low + high) / 2
        if fits(middle):
            high = middle
        else:
            low = middle
    return high
