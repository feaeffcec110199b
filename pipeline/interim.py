"""The bots that a long run makes on its way, each in a process beside the driver."""

import copy
import threading
from collections.abc import Callable
from dataclasses import replace

from pocketzero.actors.child import Child
from pocketzero.arena.lookup import find_player
from pocketzero.pipeline.distill import finish
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.progress import Progress
from pocketzero.storage import run
from pocketzero.storage.run import RunState

SHARE = 0.08  # Of the time between two bots goes to making one.
LABEL = "interim bot"


class InterimBots:
    """A failure is reported, and does not end the run."""

    def __init__(self, plan: Plan, clock: Callable[[], float], until: float) -> None:
        self._every = 60 * plan.config.export.every_minutes
        config = replace(plan.config, minutes=SHARE * self._every / 60, iterations=None, cores=1)
        # Beside self-play, a match on the arena's clock would be decided by late moves.
        reference = find_player(plan.game, "mcts") if plan.reference.outside else plan.reference
        self._plan = replace(plan, config=config, origin=None, reference=reference)
        self._clock = clock
        # One that would come just before the last is left out.
        self._until = until - self._every / 10 if plan.makes_bot else 0
        self._state: RunState | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> "InterimBots":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def note(self, state: RunState) -> None:
        self._state = copy.deepcopy(state)

    def _serve(self) -> None:
        child, done = None, self._clock() // self._every
        while not self._stop.wait(0.2):
            now, free = self._clock(), not child or child.status() is not None
            if self._state and free and now // self._every > done and now < self._until:
                child, done = Child(LABEL, _make, self._plan, self._state), now // self._every
        if child:
            child.stop()


def _make(plan: Plan, state: RunState) -> None:
    display = Progress.for_seconds(plan.seconds, LABEL)
    finish(plan, state, plan.seconds, display)
    display.say(f"{plan.folder.at(run.BOT)} is up to date.")
