"""The chart of each iteration's score against the reference."""

import io

from pocketzero.pipeline.plan import Plan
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
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    plan.folder.write(run.CHART, image.getvalue())
