"""Charts as PNG: a run's scores and its candidates for a bot, and a sweep's ratings."""

import io
from collections.abc import Mapping
from typing import Any

from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.tables import CandidateRow, RatingRow, arm_of
from pocketzero.pipeline.reporting.trend import elo_curve
from pocketzero.storage import run
from pocketzero.storage.run import RunState


def draw_chart(plan: Plan, state: RunState) -> None:
    """Write the chart of the run's Elo, beside each iteration's score against the reference."""
    from matplotlib.figure import Figure  # Slow, and not needed before the first chart.
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7, 3), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True)
    curve = enumerate(elo_curve(state.matches, state.iteration), 1)
    elos = {number: (one.low, one.elo, one.high) for number, one in curve}
    _draw_band(left, elos, "Elo above the net that began the run")
    scores = {
        number: (match.reference_score_low, match.reference_score, match.reference_score_high)
        for number, record in enumerate(state.history, 1)
        if (match := record.gate.reference)
    }
    milliseconds = plan.config.gate.reference_ms
    _draw_band(right, scores, f"Against {plan.reference.label} at {milliseconds:g} ms a move")
    right.axhline(0.5, color="grey", linewidth=0.8)
    right.set(ylim=(0, 1.01))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    figure.suptitle(f"{plan.game.name}, with 95% intervals", parse_math=False)
    plan.folder.write(run.CHART, _png(figure))


def _draw_band(axes: Any, points: Mapping[int, tuple[float, float, float]], title: str) -> None:
    """Draw each iteration's low end, value and high end. The last interval gets a bar too."""
    from matplotlib.ticker import MaxNLocator

    numbers = list(points)
    low, values, high = ([point[part] for point in points.values()] for part in range(3))
    axes.fill_between(numbers, low, high, alpha=0.2)
    axes.plot(numbers, values, marker=".")
    axes.vlines(numbers[-1:], low[-1:], high[-1:])
    axes.set_title(title, parse_math=False, wrap=True, fontsize="medium")
    axes.set(xlabel="iteration")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def draw_students(plan: Plan, rows: list[CandidateRow]) -> None:
    """Write the chart of each candidate's score against the teacher, by its size."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    figure = Figure(figsize=(8, 4), layout="constrained")
    labels = {"characters": "characters in the bot", "weights": "input weights once expanded"}
    for axes, key in zip(figure.subplots(1, 2, sharey=True), labels, strict=True):
        for row in rows:
            error = [[row.score - row.score_low], [row.score_high - row.score]]
            style = {"fmt": "*", "markersize": 12} if row.chosen else {"fmt": "o"}
            axes.errorbar(getattr(row, key), row.score, error, label=row.name, capsize=3, **style)
        axes.axhline(0.5, color="grey", linewidth=0.8)
        axes.set(xlabel=labels[key], xlim=(0, 1.08 * max(getattr(row, key) for row in rows)))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[0].legend(loc="lower left")
    figure.suptitle(
        f"Students against their teacher at {rows[0].ms:g} ms a move, with 95% intervals"
    )
    plan.folder.write(run.STUDENTS_CHART, _png(figure))


def ratings_chart(rows: list[RatingRow]) -> bytes:
    """Return a PNG of a sweep's ratings, with a line for each job in the colour of its arm."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter

    games = list(dict.fromkeys(row.game for row in rows))
    figure = Figure(figsize=(7, 3.6 * len(games)), layout="constrained")
    for number, game in enumerate(games, 1):
        axes = figure.add_subplot(len(games), 1, number)
        own = [row for row in rows if row.game == game]
        arms = sorted({arm_of(row.job) for row in own})
        lines = {}
        for job in sorted({row.job for row in own}):
            stages = sorted((row for row in own if row.job == job), key=lambda row: row.percent)
            positions, elo = [row.positions for row in stages], [row.elo for row in stages]
            margins = [row.elo_high - row.elo for row in stages]
            colour = f"C{arms.index(arm_of(job))}"
            lines[arm_of(job) or game] = axes.errorbar(
                positions, elo, margins, fmt="o-", capsize=3, color=colour
            )
        most = max(row.positions for row in own)
        axes.set(xlabel="positions played", ylabel="Elo above the mean", xlim=(0, 1.05 * most))
        axes.set_title(f"{game} at {own[0].ms:g} ms a move, with 95% intervals")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
        axes.legend(lines.values(), lines, fontsize="small")
    return _png(figure)


def _png(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
