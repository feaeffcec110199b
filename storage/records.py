"""What a run records of each iteration and of each match between its nets.

run.json and MLflow hold an iteration flat, under these field names. docs/reports.md explains them.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any


@dataclass(frozen=True, kw_only=True)
class UnitHealth:
    """The shares of a net's units and activations that are clipped at 0 or at the top."""

    dead_units: float
    saturated_units: float
    dead_activations: float
    saturated_activations: float
    stuck_second_units: float | None = None  # In a net with two hidden layers.


@dataclass(frozen=True, kw_only=True)
class LearningRecord:
    """What the learner did in one training round, or in all those of an iteration."""

    positions: int  # New ones.
    games: int
    duplicate_games: float
    steps: int
    reuse: float
    loss: float
    fresh_loss: float
    window: int  # The positions that batches were drawn from.
    oldest_shard: int  # The first shard that holds any of the window's positions.
    learn_seconds: float = field(compare=False)
    learn_cpu_seconds: float | None = field(default=None, compare=False)
    health: UnitHealth


@dataclass(frozen=True, kw_only=True)
class ReferenceRecord:
    """A net's match against the run's fixed opponent."""

    reference_score: float
    reference_score_low: float
    reference_score_high: float
    reference_games: int
    reference_score_seat0: float
    reference_score_seat1: float
    reference_forfeits: int
    reference_seconds: float


@dataclass(frozen=True, kw_only=True)
class GateRecord:
    """The results of an iteration's net at the gate, and its rating."""

    gate_score: float
    gate_score_low: float
    gate_score_high: float
    gate_games: int
    gate_seconds: float
    promoted: int  # 1 if it became the best net, and otherwise 0.
    rating: float
    rating_low: float
    rating_high: float
    exact_moves_seat0: float | None = None  # In a game that can be solved.
    exact_moves_seat1: float | None = None
    reference: ReferenceRecord | None = None  # A slow reference sits some iterations out.


@dataclass(frozen=True, kw_only=True)
class TimingRecord:
    seconds: float
    run_seconds: float  # On the run's clock, at the iteration's end.
    positions_per_second: float
    workers: float
    workers_occupied: float | None = None
    workers_busy: float
    learner_busy: float


@dataclass(frozen=True)
class IterationRecord:
    learning: LearningRecord
    gate: GateRecord
    timing: TimingRecord

    @property
    def gate_busy(self) -> float:
        """Return the share of the iteration's time for which the gate was playing."""
        return min(1, self.gate.gate_seconds / self.timing.seconds)

    def flat(self) -> dict[str, float]:
        """Return all metrics in one dict, by field name, without those that are None."""
        return _flattened(asdict(self))

    @staticmethod
    def from_flat(metrics: Mapping[str, float]) -> "IterationRecord":
        reference = _picked(ReferenceRecord, metrics) if "reference_score" in metrics else None
        return IterationRecord(
            _picked(LearningRecord, metrics, health=_picked(UnitHealth, metrics)),
            _picked(GateRecord, metrics, reference=reference),
            _picked(TimingRecord, metrics),
        )


@dataclass(frozen=True)
class MatchRecord:
    """A match between the players with the numbers `a` and `b`."""

    a: int
    b: int
    games: int
    score: float  # A's.
    distinct: int | None = None  # The games that repeat no others, where that is known.

    @property
    def evidence(self) -> int:
        """Return the number of games that count as independent."""
        return self.games if self.distinct is None else self.distinct


def _flattened(nested: Mapping[str, Any]) -> dict[str, float]:
    flat: dict[str, float] = {}
    for name, value in nested.items():
        if isinstance(value, dict):
            flat |= _flattened(value)
        elif value is not None:
            flat[name] = value
    return flat


def _picked[T](kind: type[T], metrics: Mapping[str, float], **parts: object) -> T:
    """Make a record from those metrics that are its fields."""
    names = [entry.name for entry in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: metrics[name] for name in names if name in metrics}, **parts)
