"""A run's charts: each iteration's score against the reference, and its candidates for a bot."""

import io
from typing import Any

from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.tables import Row
from pocketzero.storage import run
from pocketzero.storage.run import RunState


def draw_chart(plan: Plan, state: RunState) -> None:
    from matplotlib.figure import Figure  # Slow, and not needed before the first chart.
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    numbers = [n for n, metrics in enumerate(state.history, 1) if "reference_score" in metrics]
    score, low, high = (
        [state.history[number - 1][f"reference_score{part}"] for number in numbers]
        for part in ("", "_low", "_high")
    )
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(numbers, low, high, alpha=0.2, label="95% interval")
    axes.plot(numbers, score, marker=".", label="score")
    axes.axhline(0.5, color="grey", linewidth=0.8)
    axes.set(xlabel="iteration", ylim=(0, 1.01))
    milliseconds = plan.config.gate.reference_ms
    title = f"{plan.game.name} against {plan.reference.label}, thinking {milliseconds:g} ms a move"
    axes.set_title(title, parse_math=False, wrap=True)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    plan.folder.write(run.CHART, _png(figure))


def draw_students(plan: Plan, rows: list[Row]) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    figure = Figure(figsize=(8, 4), layout="constrained")
    labels = {"characters": "characters in the bot", "weights": "input weights once expanded"}
    for axes, key in zip(figure.subplots(1, 2, sharey=True), labels, strict=True):
        for row in rows:
            error = [[row["score"] - row["score_low"]], [row["score_high"] - row["score"]]]
            style = {"fmt": "*", "markersize": 12} if row["chosen"] else {"fmt": "o"}
            axes.errorbar(row[key], row["score"], error, label=row["name"], capsize=3, **style)
        axes.axhline(0.5, color="grey", linewidth=0.8)
        axes.set(xlabel=labels[key], xlim=(0, 1.08 * max(row[key] for row in rows)))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[0].legend(loc="lower left")
    figure.suptitle(
        f"Students against their teacher at {rows[0]['ms']:g} ms a move, with 95% intervals"
    )
    plan.folder.write(run.STUDENTS_CHART, _png(figure))


def _png(figure: Any) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return image.getvalue()
