"""What a run tells its caller while it works. `str(event)` is a line for people."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pocketzero.passwords import without_passwords


@dataclass(frozen=True)
class Message:
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Stage:
    """The run has turned to other work."""

    name: str
    seconds_used: float
    seconds_left: float  # Infinite where that is unknown.
    minor: bool = False  # It is worth a status line, but no line of its own.

    def __str__(self) -> str:
        return f"{self.name[0].upper()}{self.name[1:]}..."


@dataclass(frozen=True)
class Iteration:
    """An iteration is stored. docs/training.md explains its metrics."""

    number: int
    metrics: Mapping[str, float]
    seconds_used: float
    seconds_left: float

    def __str__(self) -> str:
        metrics = self.metrics
        line = (
            "{number:3}  {positions_per_second:7,.0f} pos/s  loss {loss:.3f}  "
            "gate {gate_score:4.0%}{mark}  rating {rating:+5.0f}"
        ).format(**metrics, number=self.number, mark="*" if metrics["promoted"] else " ")
        if "reference_score" in metrics:
            line += f"  reference {metrics['reference_score']:4.0%}"
        if exact := [f"{value:.1%}" for key, value in metrics.items() if key.startswith("exact_")]:
            line += f"  exact {' '.join(exact)}"
        workers = counted(round(metrics["workers"]), "worker")
        return (
            f"{line}  busy: {workers} {metrics['workers_busy']:.0%}, "
            f"learner {metrics['learner_busy']:.0%}, gate {gate_busy(metrics):.0%}  "
            f"{time_left(self.seconds_left)}"
        ).rstrip()


Event = Message | Stage | Iteration
Listener = Callable[[Event], object]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def gate_busy(metrics: Mapping[str, float]) -> float:
    return min(1, metrics["gate_seconds"] / metrics["seconds"])


def time_left(seconds: float) -> str:
    if seconds == math.inf:
        return ""
    minutes, seconds = divmod(max(0, round(seconds)), 60)
    return f"{minutes}:{seconds:02} left"


def labelled(label: str, listener: Listener) -> Listener:
    """Return a listener that passes events on as messages, each line after the label."""

    def hear(event: Event) -> None:
        if not (isinstance(event, Stage) and event.minor):
            listener(Message("\n".join(f"[{label}] {line}" for line in str(event).splitlines())))

    return hear


class Reporter:
    """It makes the events of some work, and hands them to a listener one at a time."""

    def __init__(
        self, listener: Listener, clock: Callable[[], float] = lambda: 0, seconds: float = math.inf
    ) -> None:
        self._listener, self._clock, self._end = listener, clock, seconds
        self._turn = threading.RLock()

    def relay(self, event: Event) -> None:
        with self._turn:
            self._listener(event)

    def say(self, text: str) -> None:
        self.relay(Message(without_passwords(text)))

    def stage(self, name: str, minor: bool = False) -> None:
        used = self._clock()
        self.relay(Stage(without_passwords(name), used, self._end - used, minor))

    def iteration(self, number: int, metrics: Mapping[str, float], count: int | None) -> None:
        """With a `count` of iterations, the time left is estimated from this one."""
        used = self._clock()
        if count:
            self._end = used + (count - number) * metrics["seconds"]
        self.relay(Iteration(number, metrics, used, self._end - used))
