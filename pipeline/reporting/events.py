"""What a run tells its caller while it works. `str(event)` is a line for people."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

from pocketzero.passwords import without_passwords
from pocketzero.pipeline.reporting.diagnosis import diagnose
from pocketzero.pipeline.reporting.trend import Estimate, Trend
from pocketzero.storage.records import IterationRecord
from pocketzero.storage.run import RunState
from pocketzero.waits import heading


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
        return heading(self.name)


@dataclass(frozen=True)
class Iteration:
    """An iteration is stored. docs/reports.md explains its metrics."""

    number: int
    record: IterationRecord
    seconds_used: float
    seconds_left: float
    strength: Estimate  # Above the net that began the run.

    @property
    def metrics(self) -> dict[str, float]:
        """Return its record flat, as a row of `Run.metrics` has it."""
        return self.record.flat()

    def __str__(self) -> str:
        gate, timing = self.record.gate, self.record.timing
        parts = [
            f"{self.number:3}",
            f"{timing.positions_per_second:7,.0f} pos/s",
            f"loss {self.record.learning.loss:.3f}",
            f"gate {gate.gate_score:4.0%}{'*' if gate.promoted else ' '}",
            f"Elo {round(self.strength.elo):+5} +/-{self.strength.margin:<3.0f}",
        ]
        if gate.reference:
            parts.append(f"reference {gate.reference.reference_score:4.0%}")
        shares = gate.exact_moves_seat0, gate.exact_moves_seat1
        if exact := [f"{share:.1%}" for share in shares if share is not None]:
            parts.append(f"exact {' '.join(exact)}")
        parts.append(
            f"busy: {counted(round(timing.workers), 'worker')} {timing.workers_busy:.0%}, "
            f"learner {timing.learner_busy:.0%}, gate {self.record.gate_busy:.0%}"
        )
        return "  ".join([*parts, time_left(self.seconds_left)]).rstrip()


Event = Message | Stage | Iteration
Listener = Callable[[Event], object]


def counted(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 core" or "2 cores"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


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
    """Makes the events of some work, and hands them to a listener one at a time."""

    def __init__(
        self, listener: Listener, clock: Callable[[], float] = lambda: 0, seconds: float = math.inf
    ) -> None:
        self._listener, self._clock, self._end = listener, clock, seconds
        self._lock = threading.RLock()
        self._diagnosed = "early"  # The kind of the last diagnosis.

    def relay(self, event: Event) -> None:
        with self._lock:
            self._listener(event)

    def relay_timed(self, event: Event) -> None:
        """Pass on a child's event. A stage gets the time on this clock, which the child lacks."""
        if isinstance(event, Stage):
            self.stage(event.name, event.minor)
        else:
            self.relay(event)

    def say(self, text: str) -> None:
        self.relay(Message(without_passwords(text)))

    def stage(self, name: str, minor: bool = False) -> None:
        used = self._clock()
        self.relay(Stage(without_passwords(name), used, self._end - used, minor))

    def iteration(self, state: RunState, count: int | None) -> None:
        """Report the newest iteration, and the run's diagnosis if that has changed.

        With a total `count`, estimate the time left from the iteration's length.
        """
        number, record = state.iteration, state.history[-1]
        used = self._clock()
        if count:
            self._end = used + (count - number) * record.timing.seconds
        strength = Trend(state.matches, number).gain(number)
        self.relay(Iteration(number, record, used, self._end - used, strength))
        diagnosis = diagnose(state)
        # Noise moves a run in and out of "unclear" many times, which is no news.
        if diagnosis.kind not in (self._diagnosed, "unclear"):
            self.say(f"{diagnosis.verdict} {diagnosis.evidence}")
            self._diagnosed = diagnosis.kind
