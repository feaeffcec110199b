from types import SimpleNamespace

import pyarrow as pa
import pytest

from pocketzero.pipeline.training.meter import Meter
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.shard_store import ShardStore
from pocketzero.storage.shards import encode_shard
from support import iteration_record

GAME = {"setup": None, "moves": ["a"], "values": [0.5], "random": [False], "first_ply": 0}


def shard(positions):
    games = pa.Table.from_pylist([GAME | {"result": 1}] * positions)
    return encode_shard(games, Fingerprint("game", ""), "id")


def test_an_iterations_rates_count_what_it_played_and_the_cpu_time_that_it_got():
    workers = SimpleNamespace(present_seconds=0, busy_seconds=0, job_seconds=0, job_cpu_seconds=0)
    meter = Meter(workers, store := ShardStore(Folder.local("run")))
    store.publish(shard(900))  # As while a run learns what `from=` gave.
    meter.lap()
    store.publish(shard(100))
    vars(workers).update(present_seconds=20, busy_seconds=20, job_seconds=18, job_cpu_seconds=3)
    learned = iteration_record(positions=1000, learn_seconds=9, learn_cpu_seconds=2).learning
    timing = meter.lap()._replace(seconds=10).timing(learned, run_seconds=50)
    assert (timing.positions_per_second, timing.workers, timing.workers_occupied) == (10, 2, 1)
    assert (timing.workers_busy, timing.learner_busy) == pytest.approx((1 / 6, 0.2))
