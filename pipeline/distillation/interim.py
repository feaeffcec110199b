"""The bots that a long run makes on its way, each in a process beside the training."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

from pocketzero.actors.child import Child, Crashed
from pocketzero.arena.lookup import find_player
from pocketzero.errors import UserError
from pocketzero.pipeline.distillation.finishing import finish
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.schedule import INTERIM_SHARE, ending_within, last_interim_start
from pocketzero.pipeline.reporting.events import Listener, Message, labelled
from pocketzero.storage import run
from pocketzero.storage.locks import locked
from pocketzero.storage.run import RunState

POLL = 0.2  # Seconds.


class InterimBots:
    """Makes a bot every export.every_minutes. A failure is reported, and does not end the run."""

    def __init__(
        self, plan: Plan, clock: Callable[[], float], until: float, listener: Listener
    ) -> None:
        self._every = 60 * plan.config.export.every_minutes
        config = replace(
            plan.config, minutes=INTERIM_SHARE * self._every / 60, iterations=None, cores=1
        )
        # Beside self-play, a match on the arena's clock would be decided by late moves.
        reference = find_player(plan.game, "mcts") if plan.reference.outside else plan.reference
        self._plan = replace(plan, config=config, origin=None, reference=reference)
        self._clock = clock
        self._listener = labelled("interim bot", listener)
        self._until = last_interim_start(until, self._every) if plan.makes_bot else 0
        self._state: RunState | None = None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> InterimBots:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()

    def note(self, state: RunState) -> None:
        """Take this as the newest state. Nobody may change it afterwards."""
        if state.is_trained:
            self._state = state

    def _serve(self) -> None:
        begun = self._clock() // self._every
        while not self._stop.wait(POLL):
            now = self._clock()
            if self._state and now // self._every > begun and now < self._until:
                begun = now // self._every
                self._make(self._state)

    def _make(self, state: RunState) -> None:
        try:
            with Child(_make_interim_bot, self._plan, state, listener=self._listener) as child:
                child.result(is_overdue=self._stop.is_set)
            self._listener(Message(f"{self._plan.folder.at(run.BOT)} is up to date."))
        except (Crashed, UserError, OSError) as error:
            if not self._stop.is_set():
                self._listener(Message(f"It failed, and the run goes on: {error}"))


def _make_interim_bot(listener: Listener, plan: Plan, state: RunState) -> None:
    with locked(plan.folder, run.BOT_LOCK, patience=math.inf):
        finish(listener, plan, state, ending_within(plan.terms(), plan.seconds))
