"""Say in words whether a run still learns, from the matches between its nets.

The ratings cannot tell. Most games are the gate's, where a lucky net lifts all later ones, and
where a run in circles seems to gain.
"""

from collections.abc import Sequence
from typing import NamedTuple

from pocketzero.arena.statistics import Z
from pocketzero.storage.records import MatchRecord
from pocketzero.storage.run import RunState

FEWEST_ITERATIONS = 12
LEAST_EDGE = 0.02  # A run counts as circling only if its gate score is this far above 50%.


class Diagnosis(NamedTuple):
    kind: str  # early, learning, slow, stalled, worsening or circling.
    text: str


def diagnose(state: RunState) -> Diagnosis:
    """Diagnose a run from the matches of the last third of its iterations."""
    count = state.iteration // 3
    recent = [match for match in state.matches if match.a > state.iteration - count]
    # Each net's first match is its gate match.
    gates = list({match.a: match for match in reversed(recent)}.values())
    distant = [match for match in recent if match not in gates]
    if state.iteration < FEWEST_ITERATIONS or not distant:
        text = f"It takes {FEWEST_ITERATIONS} iterations to tell whether a run still learns."
        return Diagnosis("early", text)
    near, near_margin = _pooled(gates)
    far, margin = _pooled(distant)
    evidence = (
        f"Its last {count} nets scored {far:.0%} ({max(0, far - margin):.0%} to "
        f"{min(1, far + margin):.0%}) against older ones"
    )
    if far - margin > 0.5:
        return Diagnosis("learning", f"This run is still learning. {evidence}.")
    if near - near_margin > 0.5 + LEAST_EDGE and far + margin / 2 < near:
        return Diagnosis(
            "circling",
            f"This run goes in circles. {evidence}, yet {near:.0%} against the best net before "
            "them: each forgets what an earlier one knew. Try a larger learner.window_share, or "
            "richer inputs.",
        )
    if far + margin < 0.5:
        return Diagnosis(
            "worsening", f"This run is getting worse. {evidence}. Try a lower learner.rate."
        )
    if far - margin / 2 > 0.5:
        return Diagnosis("slow", f"This run gains too slowly to be sure of it. {evidence}.")
    return Diagnosis(
        "stalled",
        f"This run has stalled. {evidence}. Try from= this run with a wider teacher.hidden, more "
        "selfplay.evals, or richer inputs.",
    )


def _pooled(matches: Sequence[MatchRecord]) -> tuple[float, float]:
    """Return the matches' pooled score, and an upper bound on its interval's half-width."""
    games = sum(match.evidence for match in matches)
    return sum(match.evidence * match.score for match in matches) / games, Z / 2 / games**0.5
