"""Measure where an iteration's time went."""

from typing import NamedTuple

from pocketzero.actors.workers import Workers
from pocketzero.awake import awake
from pocketzero.storage.records import LearningRecord, TimingRecord
from pocketzero.storage.shard_store import ShardStore


class Tallies(NamedTuple):
    """Running totals, or their growth over an iteration. The seconds of workers are summed."""

    seconds: float
    played: float  # Positions played.
    present_seconds: float  # Time for which workers existed.
    busy_seconds: float  # Time for which workers had a job.
    job_seconds: float  # Wall time of the finished jobs.
    job_cpu_seconds: float  # CPU time of the finished jobs.

    def timing(self, learning: LearningRecord, run_seconds: float) -> TimingRecord:
        occupied = self.busy_seconds / self.present_seconds if self.present_seconds else 0
        cpu_share = min(1, self.job_cpu_seconds / self.job_seconds) if self.job_seconds else 0
        # The CPU time of a learner with several threads exceeds the time for which it worked.
        learner_seconds = min(learning.learn_cpu_seconds or 0, learning.learn_seconds)
        return TimingRecord(
            seconds=self.seconds,
            run_seconds=run_seconds,
            positions_per_second=self.played / self.seconds,
            workers=self.present_seconds / self.seconds,
            workers_occupied=occupied,
            workers_busy=occupied * cpu_share,
            learner_busy=min(1, learner_seconds / self.seconds),
        )


class Meter:
    """A lap timer over the totals of the workers and the shard store."""

    def __init__(self, workers: Workers, store: ShardStore) -> None:
        self._workers, self._store = workers, store
        self._before = self._totals()

    def lap(self) -> Tallies:
        """Return what was spent since the last lap, and begin the next."""
        before = self._before
        self._before = self._totals()
        return Tallies(*(now - then for now, then in zip(self._before, before, strict=True)))

    def _totals(self) -> Tallies:
        workers = self._workers
        return Tallies(
            seconds=awake(),
            played=self._store.played,
            present_seconds=workers.present_seconds,
            busy_seconds=workers.busy_seconds,
            job_seconds=workers.job_seconds,
            job_cpu_seconds=workers.job_cpu_seconds,
        )
