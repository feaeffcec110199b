"""Run the jobs of a sweep or a search side by side, each in a process of its own."""

import os
import time
from collections.abc import Callable
from typing import NamedTuple

from pocketzero.actors.child import Child, Crashed
from pocketzero.actors.start import Connection
from pocketzero.awake import awake
from pocketzero.conf.compose import merge
from pocketzero.errors import UserError
from pocketzero.pipeline.reporting.events import Listener, Reporter, counted, labelled

STOPPING = 7.0  # Seconds that the jobs get after Ctrl-C.

type Work[T] = Callable[[Listener, list[str]], T]  # What a job does with its overrides.


class _Running[T](NamedTuple):
    child: Child[T]
    cores: int
    on_result: Callable[[T], object]


class Launcher[T]:
    """Starts each job once the cluster has room for it. A job that fails does not end the others.

    All jobs get equally many cores, unless `cores` says otherwise.
    """

    def __init__(
        self, connection: Connection, listener: Listener, most: int, wants_gpu: bool
    ) -> None:
        self._connection, self._listener = connection, listener
        self._most, self._wants_gpu = most, wants_gpu
        self._reporter = Reporter(labelled("sweep", listener))
        self._running: dict[str, _Running[T]] = {}
        self.failed: list[str] = []

    def __enter__(self) -> Launcher[T]:
        from pocketzero.actors.cluster import await_cores

        await_cores(self._reporter.say)
        return self

    def __exit__(self, *_: object) -> None:
        deadline = awake() + STOPPING
        for job in self._running.values():
            job.child.interrupt()
        for job in self._running.values():
            job.child.stop(max(0, deadline - awake()))

    def wait_for_room(self, cores: int | None) -> int:
        """Wait until a job with this `cores` setting can start, and return its cores."""
        from pocketzero.actors.cluster import resources

        while True:
            side_by_side = self._side_by_side()
            wanted = cores or max(1, resources("CPU") // side_by_side)
            free = resources("CPU") - sum(job.cores for job in self._running.values())
            if not self._running or (len(self._running) < side_by_side and wanted <= free):
                return wanted
            self._collect()

    def start(
        self,
        name: str,
        work: Work[T],
        overrides: list[str],
        cores: int,
        on_result: Callable[[T], object] = lambda _: None,
    ) -> None:
        """Start a job. `on_result` is called during a later wait, if the job succeeds."""
        self._reporter.say(f"Starting {name} on {counted(cores, 'core')}.")
        placed = merge(overrides, [f"cluster={self._connection.address}", f"cores={cores}"])
        listener = labelled(name, self._listener)
        child: Child[T] = Child(_on_the_cluster, self._connection, work, placed, listener=listener)
        self._running[name] = _Running(child, cores, on_result)

    def wait_for_all(self) -> None:
        while self._running:
            self._collect()

    def _side_by_side(self) -> int:
        """Return how many jobs may run at once. One that waited for a GPU would use up its time."""
        from pocketzero.actors.cluster import resources
        from pocketzero.actors.learner import GPU_SHARE

        gpus = resources("GPU") if self._wants_gpu else 0
        return min(self._most, int(gpus / GPU_SHARE) or self._most)

    def _collect(self) -> None:
        """Wait a moment, pass on the jobs' events, and take the results of ended jobs."""
        time.sleep(0.2)
        for name in [name for name, job in self._running.items() if job.child.poll()]:
            job = self._running.pop(name)
            try:
                with job.child:
                    result = job.child.result()
            except (UserError, OSError, Crashed) as error:
                self._reporter.say(f"{name} has failed: {error}")
                self.failed.append(name)
            else:
                self._reporter.say(f"{name} has finished.")
                job.on_result(result)


def _on_the_cluster[T](
    listener: Listener, connection: Connection, work: Work[T], overrides: list[str]
) -> T:
    os.environ.update(connection.environment)
    return work(listener, overrides)
