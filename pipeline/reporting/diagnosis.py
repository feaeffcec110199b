"""Say in words whether a run still learns, from the matches between its nets."""

from collections.abc import Sequence
from typing import NamedTuple

from pocketzero.arena.statistics import Z
from pocketzero.pipeline.reporting.trend import Trend, scheduled_matches
from pocketzero.storage.records import MatchRecord
from pocketzero.storage.run import RunState

FEWEST_ITERATIONS = 12
SMALL_GAIN = 60  # Elo. A run has stalled only if its second half surely gained less.
LEAST_EDGE = 0.02  # A run counts as circling only if its gate score is this far above 50%.
VERDICTS = {
    "early": "This run is too short to tell whether it is still learning.",
    "learning": "This run is still learning.",
    "unclear": "This run's matches cannot tell whether it is still learning.",
    "level": "This run gains little for now.",
    "stalled": "This run has stalled.",
    "worsening": "This run is getting worse.",
    "circling": "This run goes in circles.",
}


class Diagnosis(NamedTuple):
    kind: str  # A key of VERDICTS.
    evidence: str

    @property
    def verdict(self) -> str:
        return VERDICTS[self.kind]


def diagnose(state: RunState) -> Diagnosis:
    """Diagnose a run by the Elo that the second half of its iterations has gained."""
    last, middle = state.iteration, state.iteration // 2
    if last < FEWEST_ITERATIONS:
        return Diagnosis("early", f"That takes {FEWEST_ITERATIONS} iterations, and it has {last}.")
    gain = Trend(state.matches, last).gain(last, over=middle)
    evidence = f"From iteration {middle} to {last} its nets gained {gain}."
    if gain.low > 0:
        return Diagnosis("learning", evidence)
    if gate_score := _circling_gate_score(state):
        return Diagnosis(
            "circling",
            f"{evidence} Yet the last ones scored {gate_score:.0%} against the best net before "
            "them: each forgets what an earlier one knew.",
        )
    if gain.high < 0:
        return Diagnosis("worsening", evidence)
    if gain.high >= SMALL_GAIN:
        return Diagnosis("unclear", evidence)
    if state.finished is None:
        reason = "A run often gains again near the end of its training, so judge it once it ends."
        return Diagnosis("level", f"{evidence} {reason}")
    return Diagnosis("stalled", evidence)


def _circling_gate_score(state: RunState) -> float | None:
    """Return the last third's score at the gate, if that is a clear lead that older nets resist."""
    recent = [match for match in state.matches if match.a > state.iteration - state.iteration // 3]
    gates = list({match.a: match for match in reversed(recent)}.values())  # Each net's first match.
    near, near_margin = _pooled(gates)
    far, far_margin = _pooled(scheduled_matches(recent))
    is_circling = near - near_margin > 0.5 + LEAST_EDGE and far + far_margin / 2 < near
    return near if is_circling else None


def _pooled(matches: Sequence[MatchRecord]) -> tuple[float, float]:
    """Return the matches' pooled score, and an upper bound on its interval's half-width."""
    games = sum(match.evidence for match in matches)
    return sum(match.evidence * match.score for match in matches) / games, Z / 2 / games**0.5
