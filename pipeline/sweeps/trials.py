"""The trials of a search over settings: their record, and their results as a table and as text."""

import csv
import io
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pocketzero.arena.results import MatchResult, describe

LOPSIDED = 0.4  # A score this far from even no longer tells settings apart.
FIGURES = ("score", "score_low", "score_high", "games")


@dataclass
class Trial:
    """One choice of settings, and how its bot did against the reference."""

    number: int
    point: dict[str, str]  # The value of each searched setting.
    result: MatchResult | None = None  # None while it is under way, or after a failure.
    confirmed: MatchResult | None = None  # A finalist's fresh games.

    @property
    def name(self) -> str:
        return f"trial-{self.number:03}"

    @property
    def settings(self) -> str:
        """Return its settings as they are written in a shell."""
        return shlex.join(f"{key}={value}" for key, value in self.point.items())

    def metrics(self) -> dict[str, float]:
        """Return the figures of its matches. Those of the fresh games begin with `confirmed_`."""
        results = {"": self.result, "confirmed_": self.confirmed}
        return {
            prefix + name: getattr(result, name)
            for prefix, result in results.items()
            for name in FIGURES
            if result
        }

    @staticmethod
    def read(facts: dict[str, Any]) -> Trial:
        result, confirmed = (
            facts[key] and MatchResult(**facts[key]) for key in ("result", "confirmed")
        )
        return Trial(facts["number"], facts["point"], result, confirmed)


def best_scored(trials: Sequence[Trial], count: int) -> list[Trial]:
    """Return the trials with the highest scores in their first matches, the best first."""
    scored = [trial for trial in trials if trial.result]
    return sorted(scored, key=lambda trial: -trial.metrics()["score"])[:count]


def trials_csv(trials: Sequence[Trial]) -> str:
    columns = ["trial", *trials[0].point, *FIGURES, *(f"confirmed_{name}" for name in FIGURES)]
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows({"trial": trial.name} | trial.point | trial.metrics() for trial in trials)
    return text.getvalue()


def describe_finalists(trials: Sequence[Trial], reference: str) -> str:
    """Describe the confirmed trials, in the order of their fresh games alone."""
    finalists = [(trial, trial.confirmed) for trial in trials if trial.confirmed]
    finalists.sort(key=lambda pair: -pair[1].score)
    lines = [f"The best of {len(trials)} trials, in fresh games against {reference}:"]
    for trial, confirmed in finalists:
        first = trial.metrics()["score"]
        lines.append(f"{trial.name}  {describe(confirmed)}. It first scored {first:.1%}.")
        lines.append(f"           {trial.settings}")
    (_, best), *others = finalists
    if others and others[0][1].score_high >= best.score_low:
        lines.append("The intervals of the first two overlap, so either may be the better.")
    if abs(best.score - 0.5) > LOPSIDED:
        wanted = "stronger" if best.score > 0.5 else "weaker"
        lines.append(f"Such scores say little. Search again with a {wanted} reference.")
    return "\n".join(lines)
