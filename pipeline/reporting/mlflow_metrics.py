"""The names of a run's metrics in MLflow.

MLflow draws a section of charts for each prefix, in alphabetical order, and last one for all names
with no prefix. So the few metrics that say most are logged again under a prefix.
"""

from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.pipeline.reporting.trend import Trend
from pocketzero.storage.run import RunState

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
    grouped["strength/elo"] = Trend(state.matches, number).gain(number).elo
    return grouped | flat | {"iteration": number}


def bot_metrics(summary: Summary) -> dict[str, float]:
    """Return the results of the closing matches."""
    strength = summary.strength
    metrics = {
        "strength/bot_score": strength.score,
        "bot_score": strength.score,
        "bot_score_low": strength.score_low,
        "bot_score_high": strength.score_high,
        "bot_games": strength.games,
    }
    for number, rung in enumerate(summary.ladder, 1):
        metrics[f"strength/ladder{number}_score"] = rung.score
        metrics[f"strength/ladder{number}_odds"] = rung.odds
    return metrics
