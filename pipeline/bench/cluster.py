"""The measurements that go through Ray: self-play's overhead, and the ceiling on intake."""

import tempfile
import time
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from pocketzero.actors.start import connected
from pocketzero.arena.players import NetPlayer
from pocketzero.cores import available_cores
from pocketzero.engine.bench.timing import Measurement, measure, rate
from pocketzero.engine.play.searcher import UNLIMITED
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.learner.recipe import Pacing
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.resolve import make_plan
from pocketzero.pipeline.plan.schedule import FEWEST_ROUNDS, LONGEST_ITERATION
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState
from pocketzero.storage.shard_store import ShardStore
from pocketzero.storage.shards import decode_shard, encode_shard

NAMES = ("selfplay_vs_engine", "intake_vs_one_core")
SHARD_SECONDS = 1.0
SHARDS = 2  # Shards for each worker in one timing.
INTAKE_SECONDS = 2.0
# Shards in a training round. A large cluster has far more, so a round's own cost weighs more here.
ROUND_SHARDS = 32


def measurements(player: NetPlayer, only: Collection[str] | None) -> Iterator[Measurement]:
    """Yield the measurements that `only` names, or all of them, on a private cluster."""
    jobs = zip(NAMES, (_selfplay, _intake), strict=True)
    if chosen := [(name, job) for name, job in jobs if not only or name in only]:
        with connected(None, available_cores(), gpus=0):
            for name, job in chosen:
                with tempfile.TemporaryDirectory() as scratch:
                    yield job(name, player, Folder.local(scratch))


def _plan(player: NetPlayer, folder: Folder, *overrides: str) -> Plan:
    settings = [f"game={player.game.argument}", f"encoder={player.net.encoder.name}", "device=cpu"]
    return make_plan([*settings, *overrides], folder, None)


def _positions(games: pa.Table) -> int:
    return int(pc.count(pc.list_flatten(games["values"])).as_py())


def _bare(player: NetPlayer, style: SelfPlayStyle, threads: int, seconds: float) -> float:
    """Return self-play's positions per second on plain threads, without Ray."""

    def play(seed: int) -> pa.Table:
        return player.self_play(style, seed, UNLIMITED, seconds)

    with ThreadPoolExecutor(threads) as pool:
        return rate(lambda: sum(map(_positions, pool.map(play, range(threads)))), time.monotonic)()


def _selfplay(name: str, player: NetPlayer, folder: Folder) -> Measurement:
    """Measure self-play through Ray, from the first job's start until the last shard is on disk."""
    from pocketzero.actors.worker import ShardJob  # Ray must be imported after its start.
    from pocketzero.actors.workers import Workers

    cores = available_cores()
    store = ShardStore(folder)
    jobs: list[ShardJob] = []
    style = _plan(player, folder).style(cores)

    def through_ray() -> float:
        first = store.end
        count = SHARDS * cores
        began = time.monotonic()
        jobs.extend(ShardJob(style, first + n, seconds=SHARD_SECONDS) for n in range(count))
        while store.end < first + count:
            workers.check()
            time.sleep(0.01)
        seconds = time.monotonic() - began
        shards = map(store.read, store.since(first, count))
        return sum(_positions(decode_shard(shard)[0]) for shard in shards) / seconds

    with Workers(cores, print) as workers:
        workers.feed(lambda: (player, jobs.pop()) if jobs else None, store.publish)
        return measure(
            player.game.name,
            name,
            "positions/s",
            through_ray,
            baseline=lambda: _bare(player, style, cores, SHARDS * SHARD_SECONDS),
        )


def _intake(name: str, player: NetPlayer, folder: Folder) -> Measurement:
    """Measure the most positions per second that a run can take in.

    Workers that answer at once feed a run's own pool, store and learner, which barely trains.

    The baseline is one core's self-play with scale=cluster, so the ratio counts cores.
    """
    from pocketzero.actors.worker import Repeater
    from pocketzero.actors.workers import Workers
    from pocketzero.pipeline.training.learner_client import LearnerClient, TrainingRound
    from pocketzero.pipeline.training.selfplay import Feed, Order
    from pocketzero.pipeline.training.starts import Starts

    plan = _plan(
        player, folder, "scale=cluster", "learner.reuse=0.01", "learner.window_megabytes=1024"
    )
    style = plan.style(cores=1)
    store = ShardStore(folder)
    size = round(_bare(player, style, threads=1, seconds=1) * LONGEST_ITERATION / FEWEST_ROUNDS)
    games = player.self_play(replace(style, evals=1), 1, size, LONGEST_ITERATION)
    kind = Repeater.of(encode_shard(games, player.net.game, player.net.id))
    state = RunState("", player.net.game, player.net.encoder, player.hidden, [])

    def take_in() -> float:
        end = time.monotonic() + INTAKE_SECONDS
        first = store.end
        began = time.monotonic()
        while time.monotonic() < end or learner.shards < store.end or workers.feeding:
            workers.check()
            feed.follow(
                Order(player, seconds=1, first_waiting=learner.shards + ROUND_SHARDS)
                if time.monotonic() < end
                else Order()
            )
            if numbers := store.since(learner.shards, ROUND_SHARDS):
                learner.learn(TrainingRound(numbers, Pacing(progress=0, seconds=0)))
            else:
                time.sleep(0.005)
        seconds = time.monotonic() - began
        store.prune(store.end, 0)
        return (store.end - first) * _positions(games) / seconds

    with (
        Workers(None, print, kind) as workers,
        LearnerClient(plan, state, store, workers, Reporter(print)) as learner,
    ):
        learner.start_opening(cores=1)
        learner.await_opening()
        feed = Feed(plan, store, workers, Starts(plan, workers), time.monotonic)
        return measure(
            player.game.name,
            name,
            "positions/s",
            take_in,
            baseline=lambda: _bare(player, style, threads=1, seconds=1),
        )
