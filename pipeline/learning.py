"""The driver's side of the learner: open it from the run folder, and hand it shards."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pocketzero.actors.cluster import resources
from pocketzero.actors.learner import LearnerSetup, learner_device, start_learner, stop_learner
from pocketzero.actors.workers import Workers
from pocketzero.engine.layers import Nets, sharing_of
from pocketzero.engine.sources import engine_digest
from pocketzero.pipeline.events import Reporter
from pocketzero.pipeline.plan import Plan
from pocketzero.storage import run
from pocketzero.storage.ledger import Ledger
from pocketzero.storage.nets import NetFile
from pocketzero.storage.run import RunState

RECALLED_AT_ONCE = 16
SUMMED = ("positions", "games", "steps", "learn_seconds", "learn_cpu_seconds")
AVERAGED = ("loss", "fresh_loss")
PATIENCE = 60.0  # Seconds beyond its time, after which a call in a timed run counts as hung.
OPENING_SECONDS = 300.0  # For loading torch and compiling.


@dataclass(frozen=True)
class Snapshot:
    """The learner at the end of an iteration."""

    nets: Nets
    checkpoint: bytes
    shards: int  # It has taken in those with a lower number.
    metrics: dict[str, float]


class Learning:
    def __init__(
        self, plan: Plan, state: RunState, ledger: Ledger, workers: Workers, reporter: Reporter
    ) -> None:
        self._plan, self._state, self._ledger = plan, state, ledger
        self._workers, self._reporter = workers, reporter
        self.shards = state.shards  # The first that it has not been given.
        self.lessons: list[dict[str, float]] = []  # Since the last snapshot.
        self.patience = PATIENCE

    def __enter__(self) -> "Learning":
        self._device = learner_device(self._plan.device)
        self._waits_for_a_gpu = self._device == "cuda" and not resources("GPU")
        if self._waits_for_a_gpu:
            self._reporter.say("The learner waits for a node with a GPU.")
        self._actor = start_learner(self._device)
        return self

    def __exit__(self, *_: object) -> None:
        stop_learner(self._actor)

    def call(self, method: str, *arguments: Any, seconds: float = 0) -> Any:
        """Call the learner, for work that should take these seconds."""
        return self._await(self._start(method, *arguments), seconds)

    def await_opening(self, steps: list[Future[None]]) -> None:
        for step in steps:
            self._await(step, math.inf if self._waits_for_a_gpu else OPENING_SECONDS)

    def _await(self, answer: Future[Any], seconds: float) -> Any:
        allowed = math.inf if self._plan.config.iterations else 2 * seconds + self.patience
        return self._workers.result(answer, allowed)

    def start_opening(self, cores: int, rate_share: float) -> list[Future[None]]:
        """A run keeps its sharing, whatever symmetries or factors the game has gained."""
        plan, state = self._plan, self._state
        last = state.iteration and NetFile.read(plan.folder, run.net_name(state.iteration))
        recipe = replace(plan.recipe, rate=rate_share * plan.recipe.rate)
        setup = LearnerSetup(
            *(plan.game, plan.encoder, state.hidden, recipe, self._device, plan.config.seed),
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
        if positions := self._ledger.positions_before(self.shards):
            self.call("inherit", positions)
            self._recall()

    def learn(self, numbers: Sequence[int], progress: float, seconds: float, lessons: int) -> None:
        shards = list(map(self._ledger.read, numbers))
        self.shards = numbers[-1] + 1
        metrics, complaints = self.call(
            "learn", shards, progress, seconds, lessons, seconds=seconds
        )
        for complaint in complaints:
            self._reporter.say(complaint)
        self.lessons += [metrics] if metrics else []

    def snapshot(self) -> Snapshot:
        lessons, self.lessons = self.lessons, []
        metrics = lessons[-1] | {key: sum(one[key] for one in lessons) for key in SUMMED}
        for key in AVERAGED:
            metrics[key] = (
                sum(one[key] * one["positions"] for one in lessons) / metrics["positions"]
            )
        metrics["reuse"] = metrics["steps"] * self._plan.recipe.batch / metrics["positions"]
        self.call("end_iteration")
        return Snapshot(self.call("nets"), self.call("checkpoint"), self.shards, metrics)

    def _start(self, method: str, *arguments: Any) -> Future[Any]:
        future: Future[Any] = getattr(self._actor, method).remote(*arguments).future()
        return future

    def _recall(self) -> None:
        shards = self._ledger.before(self.shards)
        while some := list(islice(shards, RECALLED_AT_ONCE)):
            if self.call("recall", some):
                return
