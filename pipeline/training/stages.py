"""The parts of a training that outlive any one learner, and the commit of each iteration.

Only the main thread changes the run's state. The gate's thread returns a verdict, and the pool's
thread reads an order that is never changed.
"""

import time
from collections.abc import Callable
from dataclasses import replace

from pocketzero.actors.workers import Workers
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.provenance import present_commit
from pocketzero.pipeline.plan.schedule import Schedule
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.pipeline.training.gate import Gate, Verdict
from pocketzero.pipeline.training.meter import Meter
from pocketzero.pipeline.training.selfplay import Feed
from pocketzero.pipeline.training.starts import Starts
from pocketzero.storage import run
from pocketzero.storage.records import IterationRecord
from pocketzero.storage.run import RunState
from pocketzero.storage.shard_store import ShardStore

POLL = 0.02  # Seconds.


class Stages:
    """The shard store, self-play's starts and feed, the meter and the gate of one driver."""

    def __init__(
        self,
        plan: Plan,
        schedule: Schedule,
        state: RunState,
        workers: Workers,
        clock: Callable[[], float],
        reporter: Reporter,
        on_commit: Callable[[], None],
    ) -> None:
        self.plan, self.schedule, self.state = plan, schedule, state
        self.workers, self.clock, self.reporter = workers, clock, reporter
        self.store = ShardStore(plan.folder, state.shards)
        self.starts = Starts(plan, workers)
        self.feed = Feed(plan, self.store, workers, self.starts, clock)
        self.meter = Meter(workers, self.store)
        self.gate = Gate(plan, state, workers, self.meter, self._commit)
        self._on_commit = on_commit
        self._git_commit = present_commit()

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        """Wait until `is_ready()`, while committing verdicts and raising the pool's errors."""
        while True:
            self.workers.check()
            self.gate.poll()
            if is_ready():
                return
            time.sleep(POLL)

    def _commit(self, verdict: Verdict) -> None:
        """Commit an iteration by saving the state. Every file that it names is already written."""
        plan, state, folder = self.plan, self.state, self.plan.folder
        # In a timed run the workers have newer nets than the one that was judged.
        if plan.config.iterations or verdict.playing <= state.iteration:
            self.feed.follow(replace(self.feed.order, player=verdict.next_player))
        learning = verdict.snapshot.record
        timing = verdict.spent.timing(learning, run_seconds=self.clock())
        state.history.append(IterationRecord(learning, verdict.record, timing))
        state.matches += verdict.matches
        state.best, state.playing = verdict.best, verdict.playing
        state.shards = verdict.snapshot.shards
        state.commit = self._git_commit
        state.save(folder)

        plan.publish_teacher(state)
        for name in filter(run.is_checkpoint, folder.names("checkpoints")):
            if name != run.checkpoint_name(state.iteration):
                folder.delete(name)
        gigabytes = plan.config.run.shard_gigabytes
        if gigabytes is not None:
            self.store.prune(learning.oldest_shard, gigabytes * 2**30)
        self._on_commit()
