"""The geometry of the report's line charts. matplotlib would take a second of every iteration."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

WIDTH, HEIGHT = 480, 230
LEFT, RIGHT, TOP, BOTTOM = 58, 470, 10, 196  # The edges of the area inside the axes.


@dataclass(frozen=True)
class Curve:
    name: str
    points: list[tuple[float, float]]
    band: list[tuple[float, float]]  # The outline of its interval: the low side, then the high.

    @property
    def last_interval(self) -> list[tuple[float, float]]:
        """Return the ends of the last point's interval. A band over one point has no width."""
        middle = len(self.band) // 2
        return self.band[middle - 1 : middle + 1]


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    curves: list[Curve]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def plot(
    title: str,
    note: str,
    history: Sequence[Mapping[str, float]],
    names: Mapping[str, str],
    form: str,
    including: Sequence[float] = (0,),
) -> Plot | None:
    """Lay out a curve over the iterations for each metric in `names`. Return None with no data.

    A metric's `_low` and `_high` values are its band. `form` formats the vertical axis, which
    reaches at least the values `including`.
    """

    def series(key: str) -> list[tuple[int, float]]:
        return [
            (n, m[key]) for n, m in enumerate(history, 1) if math.isfinite(m.get(key, math.nan))
        ]

    data = {
        name: (series(key), series(f"{key}_low") + series(f"{key}_high")[::-1])
        for key, name in names.items()
        if series(key)
    }
    if not data:
        return None
    values = [*including, *(y for points, band in data.values() for _, y in points + band)]
    levels = _round_numbers(min(values), max(values))
    last = max(len(history), 2)

    def place(x: float, y: float) -> tuple[float, float]:
        across = (x - 1) / (last - 1)
        up = (y - levels[0]) / (levels[-1] - levels[0])
        return round(LEFT + across * (RIGHT - LEFT), 1), round(BOTTOM + up * (TOP - BOTTOM), 1)

    curves = [
        Curve(name, [place(*point) for point in points], [place(*point) for point in band])
        for name, (points, band) in data.items()
    ]
    numbers = [n for n in _round_numbers(0, last) if 1 <= n <= last and n == round(n)]
    x_ticks = [(place(n, 0)[0], f"{n:.0f}") for n in numbers]
    return Plot(title, note, curves, x_ticks, [(place(1, y)[1], format(y, form)) for y in levels])


def _round_numbers(low: float, high: float) -> list[float]:
    """Return about five evenly spaced round numbers, from at most `low` to at least `high`."""
    rough = (high - low or 1) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= rough)
    first = math.floor(low / step + 1e-9)
    return [n * step for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
