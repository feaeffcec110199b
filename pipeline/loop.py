"""The loop: self-play, learning and the gate, until the run's time or iterations are used.

In a timed run all three go on at once. The workers play without a pause, the learner takes their
shards in short lessons, and each iteration's net is judged while the next one is learned.
"""

import math
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from pocketzero import UserError
from pocketzero.actors.cluster import Died
from pocketzero.actors.workers import Workers
from pocketzero.arena.nets import open_net
from pocketzero.awake import awake
from pocketzero.engine.faults import in_background
from pocketzero.learner.recipe import Diverged
from pocketzero.pipeline.events import Reporter
from pocketzero.pipeline.gate import judge
from pocketzero.pipeline.learning import Learning, Snapshot
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.selfplay import SelfPlay
from pocketzero.pipeline.students import note_on_ties
from pocketzero.storage import run
from pocketzero.storage.ledger import Ledger
from pocketzero.storage.run import RunState

LESSONS = 5  # In an iteration. A shard takes as long as one.
SHORTEST_LESSON = 1.0
FIRST_BRAINS_SHARD = 2000  # Positions.
ADOPTION_SHARE = 0.4  # Of a run, at most, goes to learning what its origin knew.
COUNTED_ADOPTION_STEPS = 500
HEAD_START = 0.5  # How far along the learning rate's fall such a run begins.
RETRIES = 3  # Of a learner that fails before it has finished another iteration.
POLL = 0.02

Report = Callable[[dict[str, float]], None]


class Tallies(NamedTuple):
    """Running totals, whose differences give an iteration's rates."""

    seconds: float
    played: float  # Positions.
    present_seconds: float
    busy_seconds: float
    job_seconds: float
    job_cpu_seconds: float


class Loop:
    def __init__(
        self,
        plan: Plan,
        state: RunState,
        workers: Workers,
        clock: Callable[[], float],
        reporter: Reporter,
        report: Report,
    ) -> None:
        """`report` gets each iteration's metrics, on any thread, once they are in `state`."""
        self._plan, self._state, self._workers = plan, state, workers
        self._clock, self._reporter, self._report = clock, reporter, report
        self._ledger = Ledger(plan.folder, state.shards)
        self._play = SelfPlay(plan, self._ledger, workers, clock)
        self._gate: Future[None] | None = None
        self._marks = self._tallies()

    def run(self, cores: int, until: float) -> None:
        """To the clock's `until`, or the iteration count. A learner that fails is replaced."""
        plan, state, failures, rate_share = self._plan, self._state, list[int](), 1.0
        while True:
            try:
                with Learning(plan, state, self._ledger, self._workers, self._reporter) as learning:
                    learning.patience *= 2 ** len(failures)  # In case its work takes that long.
                    self._open(learning, cores, rate_share)
                    if plan.config.iterations:
                        self._counted(learning)
                    else:
                        self._timed(learning, until)
                        self._overtime(learning)
                return
            except (Died, Diverged) as error:
                self._await_gate()
                failures.append(state.iteration)
                cause = f"The learner died. {error}" if isinstance(error, Died) else str(error)
                if failures.count(state.iteration) > RETRIES:
                    raise UserError(
                        f"{cause} That happened {RETRIES + 1} times in a row."
                    ) from error
                rate_share /= 1 + isinstance(error, Diverged)
                self._reporter.say(
                    f"{cause} It goes back to the end of iteration {state.iteration}."
                )

    def _open(self, learning: Learning, cores: int, rate_share: float) -> None:
        plan, state, play = self._plan, self._state, self._play
        opening = learning.start_opening(cores, rate_share)
        play.learned = lambda: learning.shards
        if state.iteration:  # The workers need not wait for the learner.
            self._pace(self._iteration_seconds(state.iteration), None)
            play.player = plan.stored_player(state.playing)
        else:
            plan.compile(state.hidden)  # Meanwhile torch loads.
            if note := note_on_ties(plan, state.hidden):
                self._reporter.say(note)
        learning.await_opening(opening)
        if state.iteration:
            learning.restore()
            return
        if state.inherited is not None:
            self._adopt(learning)
        first = plan.player(learning.call("nets"), "net 0")
        plan.folder.write(run.net_name(0), first.net.encode())
        self._pace(self._iteration_seconds(0), None)
        play.against_random = self._against_random(0)
        play.player, play.learned, self._marks = first, lambda: learning.shards, self._tallies()

    def _adopt(self, learning: Learning) -> None:
        """The first net of a run that starts from another. The old teacher plays meanwhile."""
        plan, state, play = self._plan, self._state, self._play
        timed = not plan.config.iterations
        self._reporter.stage("learning from the origin")
        teacher = (
            open_net(plan.game, plan.folder, run.ORIGIN) if plan.folder.has(run.ORIGIN) else None
        )
        net = teacher and teacher.net
        seconds = max(1, ADOPTION_SHARE * (plan.seconds - self._clock()))
        if not (net and learning.call("holds", net)):
            play.seconds, play.learned = min(seconds / 8, 30), lambda: self._ledger.end
            play.player = teacher
            if not state.shards:  # A net file comes without games.
                end = self._clock() + (seconds := seconds / 2)
                if timed:
                    self._wait(lambda: self._clock() > end and self._ledger.end > 0)
                else:
                    play.play_counted(0)
                state.inherited = state.shards = self._ledger.end
                state.save(plan.folder)
        learning.inherit()
        learning.call(
            "adopt", net, math.inf if timed else COUNTED_ADOPTION_STEPS, seconds, seconds=seconds
        )

    def _counted(self, learning: Learning) -> None:
        """The stages run in turn, so that a seed repeats its teacher."""
        state, count = self._state, self._plan.config.iterations or 0
        while state.iteration < count:
            self._reporter.stage(f"iteration {state.iteration + 1}", minor=True)
            progress = state.iteration / count
            self._play.against_random = self._against_random(progress)
            while not learning.lessons:
                numbers = self._play.play_counted(learning.shards)
                learning.learn(numbers, self._rate_progress(progress), math.inf, 1)
            self._judge(learning.snapshot(), math.inf)

    def _timed(self, learning: Learning, until: float) -> None:
        state, clock, number = self._state, self._clock, self._state.iteration
        while (left := until - clock()) > self._iteration_seconds(number) / 3 or not number:
            seconds = self._iteration_seconds(number)
            if last := left < 1.5 * seconds:  # Its last lesson and its gate overlap with nothing.
                closing = state.history[-1]["gate_seconds"] if state.history else 0
                seconds = max(1, left - closing - seconds / LESSONS / 2)
                self._play.until = clock() + seconds if number else math.inf
            self._reporter.stage(f"iteration {(number := number + 1)}", minor=True)
            self._learn(learning, seconds, until, last and number > 1)
            self._await_gate()
            if learning.lessons:
                self._gate = in_background(partial(self._judge, learning.snapshot(), seconds))
            if last:
                break
        self._play.until = 0
        self._await_gate()

    def _overtime(self, learning: Learning) -> None:
        """With no trained net there is no bot to make, so train until the supervisor ends it."""
        while not self._state.is_trained:
            self._play.until = math.inf
            self._timed(learning, self._clock() + self._plan.iteration_seconds)

    def _learn(self, learning: Learning, seconds: float, until: float, last: bool) -> None:
        """For at least these seconds and one lesson, and until the gate is free."""
        clock, ledger, play = self._clock, self._ledger, self._play
        end, due = clock() + seconds, clock()

        def over() -> bool:
            if clock() < end or (self._gate and not self._gate.done()):
                return False
            if last:  # It waits a little for the shards that are under way.
                drained = not self._workers.feeding and ledger.end <= learning.shards
                return drained or clock() > end + 2 * play.seconds
            return bool(learning.lessons) or (clock() > until and self._state.iteration > 0)

        def turn() -> bool:
            return over() or (clock() >= min(due, end) and ledger.end > learning.shards)

        while True:
            lesson = self._pace(seconds, learning.lessons[-1] if learning.lessons else None)
            self._wait(turn)
            if over():
                return
            progress, first = clock() / max(until, 1), learning.shards
            if not (numbers := ledger.since(first, play.backlog)):
                continue
            play.against_random = self._against_random(progress)
            due = clock() + (0 if len(numbers) == play.backlog else lesson)
            learning.learn(
                numbers, self._rate_progress(progress), 2 * lesson, round(seconds / lesson)
            )

    def _pace(self, iteration: float, last: dict[str, float] | None) -> float:
        """Returns a lesson's seconds. Brains play far faster than they learn, so they play less."""
        lesson = self._play.seconds = max(iteration / LESSONS, min(iteration, SHORTEST_LESSON))
        if self._plan.has_brains and iteration < math.inf:
            if last := last or next(reversed(self._state.history), None):
                learned = lesson * last["positions"] / last["learn_seconds"]
                self._play.positions = math.ceil(learned / self._play.backlog)
            else:
                self._play.positions = FIRST_BRAINS_SHARD
        return lesson

    def _iteration_seconds(self, done: int) -> float:
        """The first nets change quickly, so their iterations are shorter."""
        return self._plan.iteration_seconds * min(1, (done + 2) / 10)

    def _rate_progress(self, progress: float) -> float:
        """A trained net would only lose by the first, high rates."""
        return (
            progress if self._state.inherited is None else HEAD_START + (1 - HEAD_START) * progress
        )

    def _against_random(self, progress: float) -> bool:
        fresh = self._plan.has_brains and self._state.inherited is None
        return fresh and progress < self._plan.config.q.random_share

    def _judge(self, snapshot: Snapshot, seconds: float) -> None:
        plan, state, folder, began = self._plan, self._state, self._plan.folder, awake()
        number, marks = state.iteration + 1, self._tallies()
        challenger = plan.player(snapshot.nets, f"net {number}")
        folder.write(run.net_name(number), challenger.net.encode())
        folder.write(run.checkpoint_name(number), snapshot.checkpoint)
        with self._workers.reserved():
            metrics = snapshot.metrics | judge(
                plan, state, challenger, self._workers.play_pairs, seconds
            )
        self._play.player = (
            challenger if state.playing == number else plan.stored_player(state.playing)
        )

        spent = Tallies(*(now - then for now, then in zip(marks, self._marks, strict=True)))
        self._marks, state.shards = marks, snapshot.shards
        occupied = spent.busy_seconds / max(spent.present_seconds, 1e-9)
        jobs = spent if spent.job_seconds else marks
        metrics |= {
            "gate_seconds": awake() - began,
            "seconds": spent.seconds,
            "positions_per_second": spent.played / spent.seconds,
            "workers": spent.present_seconds / spent.seconds,
            "workers_occupied": occupied,
            "workers_busy": occupied * min(1, jobs.job_cpu_seconds / max(jobs.job_seconds, 1e-9)),
            "learner_busy": min(1, metrics["learn_cpu_seconds"] / spent.seconds),
            "run_seconds": self._clock(),
        }
        self._commit(metrics)

    def _commit(self, metrics: dict[str, float]) -> None:
        """An iteration counts once the state is saved. All that it names is written before."""
        plan, state, folder = self._plan, self._state, self._plan.folder
        state.history.append(metrics)
        state.save(folder)
        plan.publish_teacher(state)
        for name in folder.names("checkpoints"):
            if run.is_checkpoint(name) and name != run.checkpoint_name(state.iteration):
                folder.delete(name)
        if (gigabytes := plan.config.run.shard_gigabytes) is not None:
            self._ledger.prune(int(metrics["oldest_shard"]), gigabytes * 2**30)
        self._report(metrics)

    def _tallies(self) -> Tallies:
        workers = self._workers
        return Tallies(
            seconds=awake(),
            played=self._ledger.played,
            present_seconds=workers.present_seconds,
            busy_seconds=workers.busy_seconds,
            job_seconds=workers.job_seconds,
            job_cpu_seconds=workers.job_cpu_seconds,
        )

    def _wait(self, ready: Callable[[], bool]) -> None:
        while True:
            self._workers.check()
            if (gate := self._gate) and gate.done():
                self._gate = None
                gate.result()
            if ready():
                return
            time.sleep(POLL)

    def _await_gate(self) -> None:
        self._wait(lambda: not self._gate)
