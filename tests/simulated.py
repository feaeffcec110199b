"""The real pool and shard store, with more workers than one machine has room for.

As a script, it measures how they keep up with an S3 store that is 150 ms away:

    python tests/simulated.py [SECONDS_PER_SHARD]
"""

import asyncio
import contextlib
import math
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import Future
from unittest import mock

from pocketzero.actors import workers as pool
from pocketzero.actors.worker import Done, ShardJob, Worker
from pocketzero.storage.folder import Folder
from pocketzero.storage.shard_store import ShardStore
from s3 import Proxy, seaweedfs
from support import wait_for

WORKERS = 256
DELAY = 0.15  # Seconds that are added to each request.
BYTES_PER_SECOND = 6400 * 6  # Of shards, from one worker.
SECONDS = 30
WARM_UP = 16  # Seconds. In its first 15, SeaweedFS holds up a burst of writes.


@contextlib.contextmanager
def simulated_workers(count, shard, note_wait=lambda seconds: None):
    """Yield a pool whose workers sleep for a job's seconds, and then answer with this shard.

    `note_wait` gets the time from the end of each job until that worker has its next.
    """
    timers = asyncio.new_event_loop()
    threading.Thread(target=timers.run_forever, daemon=True).start()

    class Sleeper:
        def __init__(self, *_, **__):
            self.free_since = None

        def call(self, method, *arguments):
            answer = Future()
            seconds = 0
            if method is Worker.play_shard:
                seconds = arguments[1].seconds
                if self.free_since:
                    note_wait(time.monotonic() - self.free_since)
                self.free_since = time.monotonic() + seconds
            done = Done(shard, seconds, 0)
            timers.call_soon_threadsafe(timers.call_later, seconds, answer.set_result, done)
            return answer

        def kill(self):
            pass

    parts = {"Remote": Sleeper, "resources": lambda _: count, "shared": lambda value: value}
    with mock.patch.multiple(pool, **parts), pool.Workers(None, print) as workers:
        wait_for(lambda: len(workers) == count)
        yield workers
    timers.call_soon_threadsafe(timers.stop)


def measure(shard_seconds):
    """All workers start together, so their shards come in bursts, which is the hardest case."""
    store = ShardStore(Folder.open("s3://runs/simulated"))
    shard = os.urandom(round(BYTES_PER_SECOND * shard_seconds))
    jobs = [ShardJob(None, 0, seconds=shard_seconds)] * WORKERS * math.ceil(SECONDS / shard_seconds)
    count = len(jobs)
    waits = []
    with simulated_workers(WORKERS, shard, waits.append) as workers:
        began = time.monotonic()
        workers.feed(lambda: (None, jobs.pop()) if jobs else None, store.publish)
        wait_for(
            lambda: workers.check() or workers.job_seconds > (count - 0.5) * shard_seconds, 900
        )
        played = time.monotonic() - began
        wait_for(lambda: workers.check() or store.end == count, 900)
        stored = time.monotonic() - began
    waiting = sum(waits) / (sum(waits) + len(waits) * shard_seconds)
    print(f"{count} shards of {len(shard):,} bytes came at {count / played:.1f} a second.")
    print(f"The workers waited for {waiting:.1%} of the time.")
    print(f"The last shard was stored {stored - played:.2f} s after it came.")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        seaweedfs(scratch) as variables,
        Proxy(variables["AWS_ENDPOINT_URL"], DELAY) as proxy,
    ):
        os.environ |= variables | {"AWS_ENDPOINT_URL": proxy.endpoint}
        time.sleep(WARM_UP)
        shard_seconds = float(sys.argv[1]) if sys.argv[1:] else 4.8
        # In a process of its own, so that the proxy's threads do not hold Python's lock against it.
        driver = multiprocessing.get_context("spawn").Process(target=measure, args=[shard_seconds])
        driver.start()
        driver.join()
        print(f"The store got {sum(text.startswith('PUT') for text in proxy.requests)} writes.")
