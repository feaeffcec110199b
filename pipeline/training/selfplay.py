"""What the workers play: a steady feed in a timed run, and fixed jobs in one that counts."""

import hashlib
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from pocketzero.actors.worker import ShardJob
from pocketzero.actors.workers import Workers
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.play.searcher import UNLIMITED
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.training.starts import Starts
from pocketzero.storage.shard_store import ShardStore

COUNTED_SHARDS = 8  # Shards in a counted iteration, whatever the number of cores.
BACKLOG = 4  # Shards per worker that may wait for the learner. Beyond that, the workers wait.
SHORTEST_SHARD = 0.1  # Seconds.


@dataclass(frozen=True)
class Order:
    """What the workers are to play from now on."""

    player: NetPlayer | None = None  # With None, the workers wait.
    seconds: float = SHORTEST_SHARD  # The time limit of one shard.
    positions: int = UNLIMITED  # The limit on one shard's positions.
    until: float = math.inf  # No shard goes on beyond this, on the run's clock.
    first_waiting: int | None = None  # The first shard of the backlog. None lifts the limit on it.
    against_random: bool = False


class Feed:
    """Turns the main thread's orders into self-play jobs, which the pool's thread asks for."""

    def __init__(
        self,
        plan: Plan,
        store: ShardStore,
        workers: Workers,
        starts: Starts,
        clock: Callable[[], float],
    ) -> None:
        self._starts = starts
        self._plan, self._store, self._workers, self._clock = plan, store, workers, clock
        # Seeds depend on the first free shard number, so a restart repeats no stored shard.
        self._seeds = (self._seed(f"{store.end}+{count}") for count in itertools.count())
        self._order = Order()
        if not plan.config.iterations:
            workers.feed(self._next_job, store.publish)

    @property
    def order(self) -> Order:
        return self._order

    def follow(self, order: Order) -> None:
        self._order = order

    @property
    def backlog(self) -> int:
        """Return how many shards may wait for the learner."""
        return BACKLOG * max(1, len(self._workers))

    def play_counted(self, first: int) -> list[int]:
        """Play one counted iteration's shards, and return their numbers.

        Shards that an interrupted iteration left are kept.
        """
        order = self._order
        numbers = list(range(first, first + COUNTED_SHARDS))
        positions = math.ceil(self._plan.config.selfplay.positions / COUNTED_SHARDS)
        assert order.player
        started = {}
        for number in numbers:
            if number not in self._store:
                job = ShardJob(self._style(order), self._seed(str(number)), positions)
                started[number] = self._workers.start_shard(order.player, job)
        for number, future in started.items():
            self._store.publish(self._workers.result(future), number)
        return numbers

    def _next_job(self) -> tuple[NetPlayer, ShardJob] | None:
        order = self._order
        seconds = min(order.seconds, order.until - self._clock())
        waiting = 0 if order.first_waiting is None else self._store.end - order.first_waiting
        if not order.player or seconds < SHORTEST_SHARD or waiting >= self.backlog:
            return None
        job = ShardJob(self._style(order), next(self._seeds), order.positions, seconds)
        return order.player, job

    def _style(self, order: Order) -> SelfPlayStyle:
        style = self._plan.style(max(1, len(self._workers)))
        return replace(style, against_random=order.against_random, starts=self._starts.lines)

    def _seed(self, shard: str) -> int:
        digest = hashlib.sha256(f"{self._plan.config.seed} {shard}".encode()).digest()
        return int.from_bytes(digest[:8])
