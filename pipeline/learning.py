"""The driver's side of the learner: open it from the run folder, and hand it shards."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pocketzero.actors.learner import LearnerSetup, start_learner, stop_learner
from pocketzero.actors.workers import Workers
from pocketzero.engine.compiler import engine_digest
from pocketzero.engine.layers import Nets, sharing_of
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.progress import Progress
from pocketzero.storage import run
from pocketzero.storage.ledger import Ledger
from pocketzero.storage.nets import NetFile
from pocketzero.storage.run import RunState

RECALLED_AT_ONCE = 16
SUMMED = ("positions", "games", "steps", "learn_seconds")
AVERAGED = ("loss", "fresh_loss", "duplicate_games")


@dataclass(frozen=True)
class Snapshot:
    """The learner at the end of an iteration."""

    nets: Nets
    checkpoint: bytes
    shards: int  # It has taken in those with a lower number.
    metrics: dict[str, float]


class Learning:
    def __init__(
        self, plan: Plan, state: RunState, ledger: Ledger, workers: Workers, display: Progress
    ) -> None:
        self._plan, self._state, self._ledger = plan, state, ledger
        self._workers, self._display = workers, display
        self.shards = state.shards  # The first that it has not been given.
        self.lessons: list[dict[str, float]] = []  # Since the last snapshot.

    def __enter__(self) -> "Learning":
        self._actor = start_learner(self._plan.device)
        return self

    def __exit__(self, *_: object) -> None:
        stop_learner(self._actor)

    def call(self, method: str, *arguments: Any) -> Any:
        return self._workers.result(self._start(method, *arguments))

    def start_opening(self, cores: int, rate_share: float) -> list[Future[None]]:
        """A run keeps its sharing, whatever symmetries or factors the game has gained."""
        plan, state = self._plan, self._state
        last = state.iteration and NetFile.read(plan.folder, run.net_name(state.iteration))
        recipe = replace(plan.recipe, rate=rate_share * plan.recipe.rate)
        setup = LearnerSetup(
            *(plan.game, plan.encoder, state.hidden, recipe, plan.device, plan.config.seed),
            q=plan.q_recipe(cores),
            sharing=sharing_of(last.layers) if last and not last.has_brains else None,
        )
        return [self._start("require_engine", engine_digest()), self._start("open", setup)]

    def restore(self) -> None:
        folder, name = self._plan.folder, run.checkpoint_name(self._state.iteration)
        self.call("restore", folder.read(name), folder.at(name))
        self._recall()

    def inherit(self) -> None:
        """Take the shards so far as the run's past."""
        self.shards = self._state.shards
        if newest := next(self._ledger.before(self.shards), None):
            self.call("inherit", newest, self._ledger.bytes_before(self.shards))
            self._recall()

    def learn(self, numbers: Sequence[int], progress: float, seconds: float, lessons: int) -> None:
        shards = list(map(self._ledger.read, numbers))
        self.shards = numbers[-1] + 1
        metrics, complaints = self.call("learn", shards, progress, seconds, lessons)
        for complaint in complaints:
            self._display.say(complaint)
        self.lessons += [metrics] if metrics else []

    def snapshot(self) -> Snapshot:
        lessons, self.lessons = self.lessons, []
        metrics = lessons[-1] | {key: sum(one[key] for one in lessons) for key in SUMMED}
        for key in AVERAGED:
            metrics[key] = (
                sum(one[key] * one["positions"] for one in lessons) / metrics["positions"]
            )
        metrics["reuse"] = metrics["steps"] * self._plan.recipe.batch / metrics["positions"]
        return Snapshot(self.call("nets"), self.call("checkpoint"), self.shards, metrics)

    def _start(self, method: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = getattr(self._actor, method).remote(*arguments).future()
        return future

    def _recall(self) -> None:
        shards = self._ledger.before(self.shards)
        while some := list(islice(shards, RECALLED_AT_ONCE)):
            if self.call("recall", some):
                return
