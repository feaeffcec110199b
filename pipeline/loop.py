"""The loop: self-play, learning and the gate, until the run's time or iterations are used."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple, cast

from pocketzero.actors.cluster import fetch, is_ready
from pocketzero.actors.learner import start_learner
from pocketzero.actors.workers import ShardJob, Workers
from pocketzero.arena.nets import open_net
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.brains import load_brain_shape
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Nets
from pocketzero.engine.network import load_shape
from pocketzero.engine.rows import load_kernels
from pocketzero.engine.sharing import sharing_for
from pocketzero.pipeline.gate import judge
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.progress import Progress
from pocketzero.storage import run
from pocketzero.storage.run import RunState

ITERATIONS = 36  # What a timed run aims for, with iterations of a length in this range:
SHORTEST, LONGEST = 3.0, 120.0
COUNTED_SHARDS = 8  # Per counted iteration, whatever the cores.
ADOPTION_SHARE = 0.4  # Of a run, at most, goes to learning what its origin knew.
COUNTED_ADOPTION_STEPS = 500
HEAD_START = 0.5  # How far along the learning rate's fall such a run begins.


class Pace(NamedTuple):
    """How a timed run shares out its iterations."""

    first: float  # Seconds of learning for each of self-play, before any were measured.
    most: float  # And at most.
    learning: float  # The most of an iteration that learning takes.
    plays_on: bool  # Whether the other cores play meanwhile.


# Brains play far faster than they learn, and their learner keeps all cores busy.
PACES = {"search": Pace(0.5, 1.5, 0.6, plays_on=True), "q": Pace(10, 50, 1, plays_on=False)}


class Loop:
    def __init__(
        self, plan: Plan, state: RunState, cores: int, clock: Callable[[], float], display: Progress
    ) -> None:
        self._plan, self._state, self._clock, self._display = plan, state, clock, display
        self._style, self._pace = plan.style(cores), PACES[plan.config.method]
        self._workers, self._learner = Workers(cores), start_learner(plan.device)
        # A timed run takes up at once the shards that an interrupted iteration left. A counted
        # run comes to them in their turn.
        stored = [] if plan.config.iterations else run.shard_names(plan.folder)
        self._fresh = [name for name in stored if run.shard_number(name) >= state.shards]
        self._next_shard = max([state.shards, *(run.shard_number(n) + 1 for n in self._fresh)])

        arguments = plan.game, plan.folder, state, plan.recipe, plan.device, plan.config.seed
        opening = self._learner.open.remote(*arguments, plan.q_recipe(cores))
        # These compile while torch loads.
        (load_brain_shape if plan.has_brains else load_shape)(
            plan.game, plan.encoder, *state.hidden
        )
        shares = plan.recipe.share and not plan.has_brains
        sharing = sharing_for(load_inputs(plan.game, plan.encoder), state.hidden[0], shares)
        load_kernels(state.hidden[0], state.hidden[0] // sharing.blocks)
        nets = fetch(opening)
        if not state.iteration:
            nets = nets if state.inherited is None else self._adopt(state.inherited)
            plan.folder.write(run.net_name(0), plan.player(nets, "net 0").net.encode())

    def _adopt(self, inherited: int) -> Nets:
        """The first net of a run that starts from another. The old teacher plays meanwhile."""
        plan, folder, timed = self._plan, self._plan.folder, not self._plan.config.iterations
        self._display.stage("learning from the origin")
        teacher = open_net(plan.game, folder, run.ORIGIN) if folder.has(run.ORIGIN) else None
        shards = [run.shard_name(number) for number in range(inherited)]
        seconds = max(1, ADOPTION_SHARE * (plan.seconds - self._clock()))
        net = teacher.net if teacher else None
        if net and fetch(self._learner.holds.remote(net)):
            return cast(Nets, fetch(self._learner.adopt.remote(net, shards, 0, 0)))
        if not shards:  # A net file comes without games.
            self._play(seconds := seconds / 2, teacher)
            shards = list(self._fresh)
        steps = math.inf if timed else COUNTED_ADOPTION_STEPS
        adopting = self._learner.adopt.remote(net, shards, steps, seconds)
        while teacher and timed and len(self._workers) > 1 and not is_ready(adopting):
            length = min(seconds / 4, LONGEST)
            fetch(self._start_shards(len(self._workers) - 1, teacher, seconds=length))
        return cast(Nets, fetch(adopting))

    def _play(self, seconds: float, player: NetPlayer | None = None) -> None:
        """Self-play on all cores. A run that counts iterations has endless seconds."""
        if seconds < math.inf:
            fetch(self._start_shards(len(self._workers), player, seconds=seconds))
        else:
            positions = math.ceil(self._plan.config.selfplay.positions / COUNTED_SHARDS)
            fetch(self._start_shards(COUNTED_SHARDS, player, positions=positions))

    def iterations(self, until: float) -> Iterator[dict[str, float]]:
        """Run to the clock's `until`, or the iteration count. Yields each iteration's metrics."""
        plan, state = self._plan, self._state
        if count := plan.config.iterations:
            while state.iteration < count:
                yield self._iterate(math.inf, state.iteration / count)
            return
        length = min(max(plan.seconds / ITERATIONS, SHORTEST), LONGEST)
        while (left := until - self._clock()) > length / 3 or not state.iteration:
            # The first nets change quickly, so their iterations are shorter.
            seconds = length * min(1, (state.iteration + 2) / 10)
            seconds = left if left < 1.5 * seconds else seconds
            yield self._iterate(max(1, seconds), self._clock() / max(until, 1))

    def _iterate(self, seconds: float, progress: float) -> dict[str, float]:
        plan, state, began = self._plan, self._state, time.monotonic()
        number, timed = state.iteration + 1, seconds < math.inf

        self._display.stage(f"iteration {number}: self-play", minor=True)
        blind = (
            plan.has_brains and state.inherited is None and progress < plan.config.q.random_share
        )
        self._style = replace(self._style, against_random=blind)
        self._play(play_seconds := self._play_seconds(seconds))
        played = time.monotonic()

        self._display.stage(f"iteration {number}: learning", minor=True)
        shards, self._fresh, state.shards = self._fresh, [], self._next_shard
        if state.inherited is not None:  # A trained net would only lose by the first, high rates.
            progress = HEAD_START + (1 - HEAD_START) * progress
        learning = self._learner.learn.remote(
            number, shards, progress, seconds * self._pace.learning
        )
        if timed and self._pace.plays_on:  # For the next iteration.
            learn_seconds = 0.9 * play_seconds * self._learning_per_play()
            fetch(self._start_shards(len(self._workers) - 1, seconds=learn_seconds))
        nets, metrics = fetch(learning)
        challenger = plan.player(nets, f"net {number}")
        plan.folder.write(run.net_name(number), challenger.net.encode())
        learned = time.monotonic()

        self._display.stage(f"iteration {number}: gate", minor=True)
        runner = self._workers.play_pairs
        metrics |= judge(plan, state, challenger, runner, seconds)
        whole = time.monotonic() - began
        metrics |= {
            "play_seconds": played - began,
            "gate_seconds": time.monotonic() - learned,
            "seconds": whole,
            "positions_per_second": metrics["positions"] / whole,
            "run_seconds": self._clock(),
        }
        self._commit(metrics)
        return dict(metrics)

    def _learning_per_play(self) -> float:
        """Seconds of learning for each second of self-play, going by the last iteration."""
        if not self._state.history:
            return self._pace.first
        last = self._state.history[-1]
        return min(self._pace.most, last["learn_seconds"] / last["play_seconds"])

    def _play_seconds(self, iteration: float) -> float:
        gate = self._state.history[-1]["gate_seconds"] if self._state.history else 0
        return max(iteration - gate, iteration / 2) / (1 + self._learning_per_play())

    def _start_shards(self, count: int, player: NetPlayer | None = None, **limit: Any) -> list[Any]:
        """Shards that exist already, from an interrupted iteration, are not played again."""
        folder, player = self._plan.folder, player or self._plan.stored_player(self._state.playing)
        names = [run.shard_name(self._next_shard + index) for index in range(count)]
        self._next_shard += count
        self._fresh += names
        return self._workers.start_shards(
            [
                ShardJob(player, self._style, folder, name, self._seed(name), **limit)
                for name in names
                if not folder.has(name)
            ]
        )

    def _seed(self, shard: str) -> int:
        text = f"{self._plan.config.seed} {run.shard_number(shard)}"
        return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])

    def _commit(self, metrics: dict[str, float]) -> None:
        folder, state = self._plan.folder, self._state
        state.history.append(metrics)
        state.save(folder)
        folder.write(run.TEACHER, self._plan.stored_player(state.best).net.encode())
        for name in folder.names("checkpoints"):
            if name != run.checkpoint_name(state.iteration):
                folder.delete(name)
