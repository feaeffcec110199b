"""The names of a run's metrics in MLflow.

MLflow draws a section of charts for each prefix, in alphabetical order, and last one for all names
with no prefix. So the few metrics that say most are logged again under a prefix.
"""

from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.pipeline.reporting.trend import Trend
from pocketzero.storage.run import RunState

BAR_STEP = 0  # A metric that has only this step is drawn as a bar for each run.
GROUPS = {
    "strength": ("reference_score", "exact_moves_seat0", "exact_moves_seat1"),
    "throughput": ("positions_per_second", "workers_busy", "learner_busy"),
    "training": ("loss", "fresh_loss", "gate_score"),
}


def iteration_metrics(state: RunState, number: int) -> dict[str, float]:
    """Return the metrics of one of the run's iterations."""
    flat = state.history[number - 1].flat()
    grouped = {
        f"{group}/{name}": flat[name]
        for group, names in GROUPS.items()
        for name in names
        if name in flat
    }
    strength = Trend(state.matches, number).gain(number)
    return {"strength/elo": strength.elo} | grouped | flat | {"iteration": number}


def bot_metrics(summary: Summary, iteration: int) -> dict[int, dict[str, float]]:
    """Return the results of the closing matches, by the step at which to log them."""
    strength = summary.strength
    bars = {"strength/bot_score": strength.score}
    for rung in summary.ladder:
        opponent = "mcts" if rung.opponent == "mcts" else "net"
        bars[f"strength/ladder/{opponent}_score"] = rung.score
        bars[f"strength/ladder/{opponent}_odds"] = rung.odds
    keys = "score", "score_low", "score_high", "games"
    return {iteration: {f"bot_{key}": getattr(strength, key) for key in keys}, BAR_STEP: bars}
