"""The process that holds a sweep's Ray: it runs the jobs side by side, and then the tournament."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass

from pocketzero.actors.child import Child, Crashed
from pocketzero.actors.start import Connection, connected
from pocketzero.awake import awake
from pocketzero.conf.compose import configure, merge
from pocketzero.errors import UserError
from pocketzero.pipeline.reporting.events import Listener, Reporter, counted, labelled
from pocketzero.pipeline.sweeps.tournament import Tournament, hold_tournament
from pocketzero.pipeline.training.train import train

STOPPING = 7.0  # Seconds that the jobs get after Ctrl-C.

Jobs = Mapping[str, list[str]]  # Each job's overrides, by the job's name.


@dataclass(frozen=True)
class SweepWork:
    jobs: Jobs
    address: str | None  # The cluster's address, or None for a private cluster.
    gpus: int  # The number of GPUs of a private cluster.
    parent: str | None  # The sweep's run in MLflow.
    held: Tournament | None  # An earlier tournament.


def drive_sweep(listener: Listener, work: SweepWork) -> tuple[list[str], Tournament]:
    """Return the names of the jobs that failed, and the tournament of the others."""
    reporter = Reporter(labelled("sweep", listener))
    with connected(work.address, None, work.gpus) as connection:
        failed = _run_jobs(work, connection, reporter, listener)
        finished = {name: settings for name, settings in work.jobs.items() if name not in failed}
        return failed, hold_tournament(finished, work.held, reporter)


def in_turn(jobs: Jobs) -> list[str]:
    """Order the jobs seed by seed, so that the arms meet the same conditions on the machine."""
    return sorted(jobs, key=lambda name: configure(jobs[name]).seed)


def _run_jobs(
    work: SweepWork, connection: Connection, reporter: Reporter, listener: Listener
) -> list[str]:
    """Run the jobs, and return the names of those that failed.

    All jobs get equally many cores, unless `cores` says otherwise.
    """
    from pocketzero.actors.cluster import await_cores, resources
    from pocketzero.actors.learner import GPU_SHARE

    configs = {name: configure(settings) for name, settings in work.jobs.items()}

    def side_by_side() -> int:
        """Return how many jobs may run at once. One that waited for a GPU would use up its time."""
        wants_gpu = any(config.device != "cpu" for config in configs.values())
        gpus = resources("GPU") if wants_gpu else 0
        return min(len(configs), int(gpus / GPU_SHARE) or len(configs))

    def cores_for(name: str) -> int:
        return configs[name].cores or max(1, resources("CPU") // side_by_side())

    def has_room_for(name: str) -> bool:
        free = resources("CPU") - sum(cores[other] for other in running)
        return not running or (len(running) < side_by_side() and cores_for(name) <= free)

    await_cores(reporter.say)
    waiting = in_turn(work.jobs)
    running: dict[str, Child[None]] = {}
    failed: list[str] = []
    cores: dict[str, int] = {}
    try:
        while waiting or running:
            while waiting and has_room_for(waiting[0]):
                name = waiting.pop(0)
                cores[name] = cores_for(name)
                reporter.say(f"Starting {name} on {counted(cores[name], 'core')}.")
                place = [f"cluster={connection.address}", f"cores={cores[name]}"]
                overrides = merge(work.jobs[name], place)
                running[name] = Child(
                    _train, overrides, connection, work.parent, listener=labelled(name, listener)
                )
            time.sleep(0.2)
            for name in [name for name, child in running.items() if child.poll()]:
                try:
                    with running.pop(name) as child:
                        child.result()
                    reporter.say(f"{name} has finished.")
                except (UserError, OSError, Crashed) as error:
                    reporter.say(f"{name} has failed: {error}")
                    failed.append(name)
    finally:
        deadline = awake() + STOPPING
        for child in running.values():
            child.interrupt()
        for child in running.values():
            child.stop(max(0, deadline - awake()))
    return sorted(failed)


def _train(
    listener: Listener, overrides: list[str], connection: Connection, parent: str | None
) -> None:
    os.environ.update(connection.environment)
    train(overrides, awake(), listener, parent)
