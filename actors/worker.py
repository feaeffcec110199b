"""The actor that plays, one per core. It touches no run folder, so nodes need no shared disk."""

import math
import os
import signal
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pocketzero.actors.child import Child, Crashed, Send
from pocketzero.actors.cluster import Actor
from pocketzero.arena.book.chances import Leaf
from pocketzero.arena.book.growth import sketched_leaves
from pocketzero.arena.book.search import Request, search_all
from pocketzero.arena.match import Match, on_threads
from pocketzero.arena.openings import Opening
from pocketzero.arena.players import EngineSeat, NetPlayer, SearchPlayer
from pocketzero.arena.results import Pair
from pocketzero.engine.native.faults import ADVICE, GameFault, watched
from pocketzero.engine.play.searcher import UNLIMITED
from pocketzero.engine.play.selfplay import TRACE_BYTES, SelfPlayStyle, traced_position
from pocketzero.storage.books import BookSearch
from pocketzero.storage.shards import encode_shard

# How much nicer a worker is than the learner. Two workers then weigh as much with the scheduler as
# the learner or any other program does. So the learner gets a core when it needs one, and the run
# gets its share of the machine.
NICER = 3
SLOWER = 4  # A job that is retried with a trace gets this many times its seconds, to get as far.


@dataclass(frozen=True)
class ShardJob:
    """One shard of self-play, which ends at the first of its two limits."""

    style: SelfPlayStyle
    seed: int
    positions: int = UNLIMITED
    seconds: float = math.inf


@dataclass(frozen=True)
class Done[T]:
    """A job's result, and the time that it took."""

    result: T
    seconds: float
    cpu_seconds: float


class Worker(Actor):
    def __init__(self) -> None:
        super().__init__()
        os.nice(NICER)
        self._player: NetPlayer | None = None
        self._searching: tuple[str, EngineSeat] | None = None  # A player's label and its seat.

    def play_shard(self, player: NetPlayer, job: ShardJob, again: bool) -> Done[bytes]:
        """Play and encode one shard. `again` says that a worker died of this job, or during it."""
        if again:
            return _play_in_a_child(player, job)
        # Reuse the loaded player if it is the same. A label includes the net's id.
        cached = self._player
        if cached and (cached.label, cached.net.search) == (player.label, player.net.search):
            player = cached
        self._player = player
        return _timed(lambda: _play(player, job))

    def search_positions(
        self, player: SearchPlayer, requests: Sequence[Request], evals: int
    ) -> Done[list[BookSearch]]:
        """Search positions for a book. The seat stays loaded, so that its memory stays warm."""
        if not self._searching or self._searching[0] != player.label:
            self._searching = player.label, player.seat()
        seat = self._searching[1]
        return _timed(lambda: search_all(player, seat, requests, evals))

    def sketch_book(
        self, player: SearchPlayer, positions: int, evals: int, seconds: float
    ) -> Done[list[Leaf]]:
        return _timed(lambda: sketched_leaves(player, positions, evals, seconds))

    def play_pairs(
        self, match: Match, openings: Sequence[Opening], seconds: float
    ) -> Done[list[Pair]]:
        return _timed(lambda: on_threads(1)(match, openings, seconds))


class Repeater(Worker):
    """A worker that answers each job at once with a fixed shard, to benchmark the intake."""

    shard = b""

    @classmethod
    def of(cls, shard: bytes) -> type[Worker]:
        return type(cls.__name__, (cls,), {"shard": shard})

    def play_shard(self, player: NetPlayer, job: ShardJob, again: bool) -> Done[bytes]:
        return Done(self.shard, 0, 0)


def _timed[T](work: Callable[[], T]) -> Done[T]:
    began = time.monotonic()
    cpu = time.process_time()
    result = watched(work)
    return Done(result, time.monotonic() - began, time.process_time() - cpu)


def _play(player: NetPlayer, job: ShardJob) -> bytes:
    games = player.self_play(job.style, job.seed, job.positions, job.seconds)
    return encode_shard(games, player.net.game, player.net.id)


def _play_in_a_child(player: NetPlayer, job: ShardJob) -> Done[bytes]:
    """Play with the trace in a file, so that a crash which repeats can be reported."""
    with tempfile.TemporaryDirectory() as scratch:
        trace = Path(scratch, "trace")
        trace.write_bytes(bytes(TRACE_BYTES))
        traced = replace(job, style=replace(job.style, trace=trace), seconds=SLOWER * job.seconds)
        try:
            with Child(_play_timed, player, traced, listener=print) as child:
                return child.result()
        except Crashed as crash:
            # The game did not crash: the child hung or was killed, perhaps for its memory.
            if crash.status in (None, -signal.SIGKILL):
                os._exit(1)
            raise GameFault(
                f"{player.game.name} crashed twice in the self-play with seed {job.seed} "
                f"({crash}), at or in the search from this position:\n"
                f"{traced_position(trace.read_bytes())}\n{ADVICE}"
            ) from crash


def _play_timed(_: Send, player: NetPlayer, job: ShardJob) -> Done[bytes]:
    return _timed(lambda: _play(player, job))
