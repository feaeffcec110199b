"""Watch over Ray's driver: start it again when it dies, and end it when the run's time is up.

Ray ends a driver's whole process when its node fails, and any wait inside it may be endless. So the
driver is a child, and this process keeps the clock, the log and the promise to end on time.
"""

from pocketzero.actors.child import Child, Crashed, Overdue
from pocketzero.awake import awake
from pocketzero.errors import UserError
from pocketzero.pipeline.distillation.interim import InterimBots
from pocketzero.pipeline.plan.clock import RunClock
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.schedule import LEAST_GRACE, SHORTEST_BOOK, Schedule
from pocketzero.pipeline.reporting.events import Event, Reporter
from pocketzero.pipeline.reporting.logbook import Logbook
from pocketzero.pipeline.reporting.png import draw_chart
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.tracking import Tracker
from pocketzero.pipeline.training.driver import Saved, Trained, drive
from pocketzero.storage import run
from pocketzero.storage.run import RunState

CHART_EVERY = 120.0  # Seconds.
RESTARTS = 2  # Restarts of a driver that dies before it has finished another iteration.


class Supervisor:
    """Runs the driver in a child, and updates the reports and interim bots as it saves states."""

    def __init__(
        self, plan: Plan, clock: RunClock, reporter: Reporter, book: Logbook, tracker: Tracker
    ) -> None:
        self._plan, self._clock = plan, clock
        self._reporter, self._book, self._tracker = reporter, book, tracker
        self._state: RunState | None = None
        self._opened_at: float | None = None  # On the run's clock.
        self._book_ends: float | None = None  # Likewise, once training is over.
        self._drawn_at = awake()

    def train(self, state: RunState | None, schedule: Schedule) -> None:
        """Train for as long as the schedule says, or until the iterations are done."""
        plan, clock = self._plan, self._clock
        began = clock()
        until = schedule.training_ends
        self._state = state
        if state and state.is_trained and began > until:  # Only the book is left.
            self._book_ends = until + schedule.book
        deaths: list[int] = []  # For each death, the last iteration finished before it.

        def is_overdue() -> bool:
            if self._book_ends is not None:
                return clock() > self._book_ends + LEAST_GRACE
            has_a_teacher = bool(self._state and self._state.is_trained)
            started = self._opened_at or began
            return clock() > schedule.cut_off(started, has_a_teacher)

        with InterimBots(plan, clock, until, self._reporter.relay) as self._bots:
            while True:
                self._reporter.stage("starting")
                try:
                    with Child(drive, plan, schedule, clock(), listener=self._hear) as driver:
                        return driver.result(is_overdue)
                except Overdue:
                    self._reporter.say("The time is up, so what is still under way is dropped.")
                    is_trained = self._state and self._state.is_trained
                    if (
                        self._book_ends
                        or not is_trained
                        or schedule.book_seconds(clock()) < SHORTEST_BOOK
                    ):
                        return None
                    self._book_ends = until + schedule.book  # The next driver only grows the book.
                except Crashed as crash:
                    self._book.write(crash.details)
                    deaths.append(self._state.iteration if self._state else 0)
                    if not self._should_restart(crash, deaths, until):
                        return None

    def _should_restart(self, crash: Crashed, deaths: list[int], until: float) -> bool:
        died = f"Ray or its driver died ({crash})."
        if deaths.count(deaths[-1]) > RESTARTS:
            raise UserError(
                f"{died} That happened {RESTARTS + 1} times in a row, and "
                f"{self._plan.folder.at(run.TRAINING_LOG)} has the details. "
                "The same command continues the run."
            ) from crash
        if self._clock() > until and self._state and self._state.is_trained:
            self._reporter.say(f"{died} The time is up, so training ends here.")
            return False
        self._reporter.say(f"{died} It starts again, from the end of iteration {deaths[-1]}.")
        return True

    def _hear(self, message: Event | Saved | Trained) -> None:
        if isinstance(message, Trained):
            self._book_ends = self._clock() + message.book_seconds
            return
        if not isinstance(message, Saved):
            self._reporter.relay(message)
            return
        self._state = state = message.state
        self._opened_at = self._opened_at or self._clock()
        if state.iteration:
            if awake() > self._drawn_at + CHART_EVERY:
                draw_chart(self._plan, state)
                self._drawn_at = awake()
            write_report(self._plan.folder)
        self._tracker.mirror(state)
        self._bots.note(state)
