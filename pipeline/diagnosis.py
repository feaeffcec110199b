"""Say in words whether a run still learns, from the matches between its nets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pocketzero.arena.rating import weighted_ratings
from pocketzero.arena.statistics import Z
from pocketzero.storage.run import RunState

FEWEST_ITERATIONS = 12
LEAST_EDGE = 0.02  # Over the best net, in the gate's games, that circles need.
DISTANT = 4  # Iterations.


class Diagnosis(NamedTuple):
    kind: str  # early, learning, slow, stalled or circling.
    text: str


def diagnose(state: RunState) -> Diagnosis:
    if state.iteration < FEWEST_ITERATIONS:
        text = f"It takes {FEWEST_ITERATIONS} iterations to tell whether a run still learns."
        return Diagnosis("early", text)
    quarter = state.iteration // 4
    recent = [match for match in state.matches if match["a"] > state.iteration - 2 * quarter]
    gates: dict[float, dict[str, float]] = {}
    for match in recent:  # An iteration's first match is the gate's.
        gates.setdefault(match["a"], match)
    distant = [m for m in recent if m["a"] - m["b"] >= DISTANT and m is not gates[m["a"]]]
    (near, near_margin), (far, far_margin) = _pooled(list(gates.values())), _pooled(distant)
    # True progress adds up, so it shows more clearly over a distance. The ratings would hide
    # circles, since most games are between neighbours.
    if near - near_margin > 0.5 + LEAST_EDGE and far < near and far - far_margin <= 0.5:
        return Diagnosis(
            "circling",
            f"This run goes in circles. Its last {2 * quarter} nets scored {near:.0%} against the "
            f"best net before them, but {far:.0%} against older ones: each forgets what an earlier "
            "one knew. Try a larger learner.window_share, or richer inputs.",
        )
    weights = np.zeros((1, state.iteration + 1))
    weights[0, -2 * quarter :] = np.repeat([-1, 1], quarter) / quarter
    ((gain, margin),) = weighted_ratings(weights, state.matches)
    change = (
        f"Its last {quarter} nets rate {gain:+.0f} Elo ({gain - margin:+.0f} to "
        f"{gain + margin:+.0f}) against the {quarter} before them."
    )
    if gain > margin:
        return Diagnosis("learning", f"This run is still learning. {change}")
    if gain > margin / 2:
        return Diagnosis("slow", f"This run gains too slowly for its matches to be sure. {change}")
    return Diagnosis(
        "stalled",
        f"This run has stalled. {change} Try from= this run with a wider teacher.hidden, more "
        "selfplay.evals, or richer inputs.",
    )


def _pooled(matches: Sequence[dict[str, float]]) -> tuple[float, float]:
    """Their score, and the most that the half-width of its interval can be."""
    if not (games := sum(match["games"] for match in matches)):
        return 1, 0
    return sum(match["games"] * match["score"] for match in matches) / games, Z / 2 / games**0.5
