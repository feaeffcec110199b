"""What the workers play: a steady feed in a timed run, and fixed jobs in one that counts."""

import hashlib
import itertools
import math
from collections.abc import Callable
from dataclasses import replace

from pocketzero.actors.worker import ShardJob
from pocketzero.actors.workers import Workers
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.player import UNLIMITED
from pocketzero.engine.records import SelfPlayStyle
from pocketzero.pipeline.plan import Plan
from pocketzero.storage.ledger import Ledger

COUNTED_SHARDS = 8  # Per counted iteration, whatever the cores.
BACKLOG = 4  # Shards for each worker may wait for the learner. Beyond that, the workers wait.
SHORTEST = 0.1  # Seconds of a shard.


class SelfPlay:
    """The loop steers it through its public attributes."""

    def __init__(
        self, plan: Plan, ledger: Ledger, workers: Workers, clock: Callable[[], float]
    ) -> None:
        self._plan, self._ledger, self._workers, self._clock = plan, ledger, workers, clock
        # A restart begins at a later shard, unless none of its seeds gave one.
        self._seeds = (self._seed(f"{ledger.end}+{count}") for count in itertools.count())
        self.player: NetPlayer | None = None
        self.seconds, self.positions = SHORTEST, UNLIMITED  # Of one shard, at most.
        self.until = math.inf  # On the clock.
        self.learned: Callable[[], int] = lambda: ledger.end  # The first shard that waits.
        self.against_random = False
        if not plan.config.iterations:
            workers.feed(self._next_job, ledger.publish)

    @property
    def backlog(self) -> int:
        return BACKLOG * max(1, len(self._workers))

    def play_counted(self, first: int) -> list[int]:
        """Returns the shards' numbers. Those that an interrupted iteration left are kept."""
        numbers = list(range(first, first + COUNTED_SHARDS))
        positions = math.ceil(self._plan.config.selfplay.positions / COUNTED_SHARDS)
        assert self.player
        started = {
            number: self._workers.start_shard(
                self.player, ShardJob(self._style(), self._seed(str(number)), positions)
            )
            for number in numbers
            if number not in self._ledger
        }
        for number, future in started.items():
            self._ledger.publish(self._workers.result(future), number)
        return numbers

    def _next_job(self) -> tuple[NetPlayer, ShardJob] | None:
        player, seconds = self.player, min(self.seconds, self.until - self._clock())
        if not player or seconds < SHORTEST or self._ledger.end - self.learned() >= self.backlog:
            return None
        return player, ShardJob(self._style(), next(self._seeds), self.positions, seconds)

    def _style(self) -> SelfPlayStyle:
        style = self._plan.style(max(1, len(self._workers)))
        return replace(style, against_random=self.against_random)

    def _seed(self, shard: str) -> int:
        digest = hashlib.sha256(f"{self._plan.config.seed} {shard}".encode()).digest()
        return int.from_bytes(digest[:8])
