"""The measurements that go through Ray: self-play's overhead, and the ceiling on intake."""

import tempfile
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pocketzero.actors.start import connected
from pocketzero.arena.players import NetPlayer
from pocketzero.cores import available_cores
from pocketzero.engine.player import UNLIMITED
from pocketzero.engine.records import SelfPlayStyle
from pocketzero.engine.timing import measure, rate
from pocketzero.pipeline.events import Reporter
from pocketzero.pipeline.plan import LONGEST, Plan
from pocketzero.pipeline.planning import make_plan
from pocketzero.storage.folder import Folder
from pocketzero.storage.ledger import Ledger
from pocketzero.storage.run import RunState
from pocketzero.storage.shards import decode_shard, encode_shard

NAMES = ("selfplay_vs_engine", "intake_vs_one_core")
SHARD_SECONDS = 1.0  # The shortest that a run has.
SHARDS = 2  # For each worker, in a round.
INTAKE_SECONDS = 2.0
LESSON_SHARDS = 32  # Far fewer than a large cluster's, so a lesson's own cost weighs more here.


def measurements(player: NetPlayer, only: Collection[str] | None) -> Iterator[dict[str, Any]]:
    jobs = zip(NAMES, (_selfplay, _intake), strict=True)
    if chosen := [(name, job) for name, job in jobs if not only or name in only]:
        with connected(None, available_cores(), 0):
            for name, job in chosen:
                with tempfile.TemporaryDirectory() as scratch:
                    yield job(name, player, Folder.local(scratch))


def _plan(player: NetPlayer, folder: Folder, *overrides: str) -> Plan:
    settings = [f"game={player.game.argument}", f"encoder={player.net.encoder.name}", "device=cpu"]
    return make_plan([*settings, *overrides], folder, None)


def _positions(games: pa.Table) -> int:
    return int(pc.count(pc.list_flatten(games["values"])).as_py())


def _bare(player: NetPlayer, style: SelfPlayStyle, threads: int, seconds: float) -> float:
    def play(seed: int) -> pa.Table:
        return player.self_play(style, seed, UNLIMITED, seconds)

    with ThreadPoolExecutor(threads) as pool:
        return rate(lambda: sum(map(_positions, pool.map(play, range(threads)))), time.monotonic)()


def _selfplay(name: str, player: NetPlayer, folder: Folder) -> dict[str, Any]:
    """From the first job's start until the last shard is on the disk."""
    from pocketzero.actors.worker import ShardJob  # Ray must be imported after its start.
    from pocketzero.actors.workers import Workers

    cores, ledger, jobs = available_cores(), Ledger(folder), list[ShardJob]()
    style = _plan(player, folder).style(cores)

    def through_ray() -> float:
        first, count, began = ledger.end, SHARDS * cores, time.monotonic()
        jobs.extend(ShardJob(style, first + n, seconds=SHARD_SECONDS) for n in range(count))
        while ledger.end < first + count:
            workers.check()
            time.sleep(0.01)
        seconds = time.monotonic() - began
        shards = map(ledger.read, ledger.since(first, count))
        return sum(_positions(decode_shard(shard)[0]) for shard in shards) / seconds

    with Workers(cores, print) as workers:
        workers.feed(lambda: (player, jobs.pop()) if jobs else None, ledger.publish)
        return measure(
            *(player.game.name, name, "positions/s", through_ray),
            baseline=lambda: _bare(player, style, cores, SHARDS * SHARD_SECONDS),
        )


def _intake(name: str, player: NetPlayer, folder: Folder) -> dict[str, Any]:
    """Workers that answer at once feed a run's own pool, ledger and learner, which barely trains.

    The baseline is one core's self-play with scale=cluster, so the ratio counts cores.
    """
    from pocketzero.actors.worker import Repeater
    from pocketzero.actors.workers import Workers
    from pocketzero.pipeline.learning import Learning
    from pocketzero.pipeline.loop import LESSONS
    from pocketzero.pipeline.selfplay import SelfPlay

    plan = _plan(
        player, folder, "scale=cluster", "learner.reuse=0.01", "learner.window_megabytes=1024"
    )
    style, ledger = plan.style(1), Ledger(folder)
    size = round(_bare(player, style, 1, 1) * LONGEST / LESSONS)
    games = player.self_play(replace(style, evals=1), 1, size, LONGEST)
    kind = Repeater.of(encode_shard(games, player.net.game, player.net.id))
    state = RunState("", player.net.game, player.net.encoder, player.hidden, [])

    def take_in() -> float:
        play.player, end = player, time.monotonic() + INTAKE_SECONDS
        first, began = ledger.end, time.monotonic()
        while time.monotonic() < end or learning.shards < ledger.end or workers.feeding:
            workers.check()
            play.player = player if time.monotonic() < end else None
            if numbers := ledger.since(learning.shards, LESSON_SHARDS):
                learning.learn(numbers, 0, 0, 1)
            else:
                time.sleep(0.005)
        seconds = time.monotonic() - began
        ledger.prune(ledger.end, 0)
        return (ledger.end - first) * _positions(games) / seconds

    with (
        Workers(None, print, kind) as workers,
        Learning(plan, state, ledger, workers, Reporter(print)) as learning,
    ):
        learning.await_opening(learning.start_opening(1, 1))
        play = SelfPlay(plan, ledger, workers, time.monotonic)
        play.seconds, play.learned = 1, lambda: learning.shards + LESSON_SHARDS
        return measure(
            player.game.name, name, "positions/s", take_in, lambda: _bare(player, style, 1, 1)
        )
