"""The driver's side of the learner: open it from the run folder, and hand it shards."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from pocketzero.actors.cluster import resources
from pocketzero.actors.learner import LearnerActor, learner_device, start_learner
from pocketzero.actors.workers import Workers
from pocketzero.engine.native.sources import engine_sources
from pocketzero.engine.nets.layers import Nets
from pocketzero.learner.recipe import LearnerSetup, Pacing
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage import run
from pocketzero.storage.nets import NetFile
from pocketzero.storage.records import LearningRecord
from pocketzero.storage.run import RunState
from pocketzero.storage.shard_store import ShardStore

RECALLED_AT_ONCE = 16  # Shards sent in one call when the replay window is refilled.
PATIENCE = 60.0  # Seconds beyond its time, after which a call in a timed run counts as hung.
OPENING_SECONDS = 300.0  # For loading torch and compiling.


@dataclass(frozen=True)
class TrainingRound:
    """Some new shards, and the training on the window that follows them."""

    shards: Sequence[int]
    pacing: Pacing


@dataclass(frozen=True)
class Snapshot:
    """The learner at the end of an iteration."""

    nets: Nets
    checkpoint: bytes
    shards: int  # The learner has taken in all shards with a lower number.
    record: LearningRecord


class LearnerClient:
    """One learner actor, from its start to its end. A call raises Died if it dies or hangs."""

    def __init__(
        self,
        plan: Plan,
        state: RunState,
        store: ShardStore,
        workers: Workers,
        reporter: Reporter,
        meanwhile: Callable[[], None] = lambda: None,
        patience: float = PATIENCE,
    ) -> None:
        """Prepare a client. `meanwhile` is called repeatedly while it waits for the learner."""
        self._plan, self._state, self._store = plan, state, store
        self._workers, self._reporter = workers, reporter
        self._meanwhile, self._patience = meanwhile, patience
        self._rounds: list[LearningRecord] = []  # Since the last snapshot.
        self._opening: list[Future[Any]] = []
        self.shards = state.shards  # The number of the first shard not yet given to the learner.

    def __enter__(self) -> LearnerClient:
        self._device = learner_device(self._plan.device)
        self._waits_for_a_gpu = self._device == "cuda" and not resources("GPU")
        if self._waits_for_a_gpu:
            self._reporter.say("The learner waits for a node with a GPU.")
        self._actor = start_learner(self._device)
        return self

    def __exit__(self, *_: object) -> None:
        self._actor.kill()

    @property
    def has_learned(self) -> bool:
        """Say whether the learner has done a training round since the last snapshot."""
        return bool(self._rounds)

    @property
    def last_round(self) -> LearningRecord | None:
        return self._rounds[-1] if self._rounds else None

    def start_opening(self, cores: int, rate_share: float = 1) -> None:
        """Start loading torch and making the nets. `rate_share` scales the learning rate."""
        plan, state = self._plan, self._state
        recipe = replace(plan.recipe, rate=rate_share * plan.recipe.rate)
        # With `auto`, a GPU's node still finds out whether its torch can use the card.
        device = plan.device if self._device == "cuda" else "cpu"
        threads = plan.learner_threads(cores)
        setup = LearnerSetup(
            plan.game, plan.encoder, state.hidden, recipe, device, plan.config.seed, threads
        )
        last_net = (
            NetFile.read(plan.folder, run.net_name(state.iteration)) if state.iteration else None
        )
        self._opening = [
            self._actor.call(LearnerActor.require_engine, engine_sources()),
            self._actor.call(
                LearnerActor.open, plan.method.learner_factory(cores, last_net), setup
            ),
        ]

    def await_opening(self) -> None:
        """Wait until the calls of `start_opening` are done."""
        for step in self._opening:
            notes = self._await(step, math.inf if self._waits_for_a_gpu else OPENING_SECONDS)
            for note in notes or ():
                self._reporter.say(note)

    def restore(self) -> None:
        """Continue from the run's last checkpoint, with the window as it was then."""
        folder, name = self._plan.folder, run.checkpoint_name(self._state.iteration)
        self._await(self._actor.call(LearnerActor.restore, folder.read(name), folder.at(name)))
        self._recall()

    def inherit(self) -> None:
        """Count the shards stored so far as the run's past, and fill the window from them."""
        self.shards = self._state.shards
        if positions := self._store.positions_before(self.shards):
            self._await(self._actor.call(LearnerActor.inherit, positions))
            self._recall()

    def holds(self, origin: NetFile) -> bool:
        """Say whether the learner's nets can start with exactly the origin's values."""
        return self._await(self._actor.call(LearnerActor.holds, origin))

    def adopt(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Start from the origin's nets and the window, training up to `steps` or `seconds`."""
        self._await(self._actor.call(LearnerActor.adopt, origin, steps, seconds), seconds)

    def learn(self, work: TrainingRound) -> None:
        """Send a round's shards to the learner, and wait while it trains."""
        shards = [self._store.read(number) for number in work.shards]
        self.shards = work.shards[-1] + 1
        call = self._actor.call(LearnerActor.learn, shards, work.pacing)
        record, complaints = self._await(call, work.pacing.seconds)
        for complaint in complaints:
            self._reporter.say(complaint)
        if record:
            self._rounds.append(record)

    def nets(self) -> Nets:
        return self._await(self._actor.call(LearnerActor.nets))

    def snapshot(self) -> Snapshot:
        """End an iteration, and return the learner as it is now."""
        record = combined(self._rounds)
        self._rounds = []
        self._await(self._actor.call(LearnerActor.end_iteration))
        checkpoint = self._await(self._actor.call(LearnerActor.checkpoint))
        return Snapshot(self.nets(), checkpoint, self.shards, record)

    def _await[T](self, answer: Future[T], seconds: float = 0) -> T:
        """Wait for a call that should take these seconds."""
        allowed = math.inf if self._plan.config.iterations else 2 * seconds + self._patience
        return self._workers.result(answer, allowed, self._meanwhile)

    def _recall(self) -> None:
        """Send stored shards to the learner, the newest first, until its window has enough."""
        shards = self._store.before(self.shards)
        while some := list(islice(shards, RECALLED_AT_ONCE)):
            if self._await(self._actor.call(LearnerActor.recall, some)):
                return


def combined(rounds: Sequence[LearningRecord]) -> LearningRecord:
    """Combine the records of an iteration's rounds.

    Counts and times are summed, and losses and reuse are averaged by positions. All other fields
    come from the last round.
    """
    positions = sum(one.positions for one in rounds)
    return replace(
        rounds[-1],
        positions=positions,
        games=sum(one.games for one in rounds),
        steps=sum(one.steps for one in rounds),
        learn_seconds=sum(one.learn_seconds for one in rounds),
        learn_cpu_seconds=sum(one.learn_cpu_seconds or 0 for one in rounds),
        reuse=sum(one.reuse * one.positions for one in rounds) / positions,
        loss=sum(one.loss * one.positions for one in rounds) / positions,
        fresh_loss=sum(one.fresh_loss * one.positions for one in rounds) / positions,
    )
