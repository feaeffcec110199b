"""What a sweep and a search share: their folder, their jobs' settings, and Ray's supervision."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pocketzero.actors.child import Child, Crashed, Send
from pocketzero.actors.start import cluster_address
from pocketzero.awake import awake
from pocketzero.conf.compose import as_value, configure, key_of, merge
from pocketzero.conf.request import NEVER_SWEPT, Point, Request
from pocketzero.errors import UserError
from pocketzero.learner.device import choose_device
from pocketzero.pipeline.plan.interpolation import resolved
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.resolve import locate, make_plan, named_game, open_folder, read_state
from pocketzero.pipeline.reporting.events import Listener, Reporter, labelled
from pocketzero.pipeline.reporting.logbook import Logbook, logbook
from pocketzero.pipeline.reporting.sweep_tracking import SweepTracker
from pocketzero.pipeline.sweeps.launcher import STOPPING
from pocketzero.pipeline.training.supervisor import RESTARTS
from pocketzero.pipeline.training.train import train
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.formats import stamp, upgraded
from pocketzero.storage.locks import locked

Terms = dict[str, Any]  # The settings and ranges of a search, by key.


@dataclass(frozen=True)
class Sweep:
    """A sweep or a search, as the process that holds Ray needs to know it."""

    request: Request
    began: datetime  # What ${now:...} stands for, in all jobs and after any restart.
    folder: Folder
    experiment: str  # In MLflow.
    parent: str | None  # The sweep's run in MLflow.
    address: str | None  # The cluster's address, or None for a private cluster.
    gpus: int  # The number of GPUs of a private cluster.

    def job(self, name: str, point: Point) -> list[str]:
        """Return the overrides of the job with this name, at this point."""
        place = [
            f"run.dir={self.folder.at(name)}",
            f"tracking.experiment={as_value(self.experiment)}",
        ]
        return merge(resolved(self.request.overrides(point), self.began).overrides, place)

    def train(self, listener: Listener, overrides: list[str]) -> None:
        train(overrides, awake(), listener, self.parent)


@dataclass(frozen=True)
class Session:
    """A sweep while one command holds its folder."""

    sweep: Sweep
    book: Logbook
    tracker: SweepTracker

    def supervise[T](self, drive: Callable[[Send, Sweep], T], listener: Send | None = None) -> T:
        """Do the work in a child, since Ray ends its driver's whole process when its node fails."""
        deaths = 0
        while True:
            child = Child(drive, self.sweep, listener=listener or self.book)
            try:
                return child.result()
            except Crashed as crash:
                self.book.write(crash.details)
                deaths += 1
                if deaths > RESTARTS:
                    raise UserError(
                        f"Ray or its driver died {deaths} times ({crash}). "
                        "The same command continues the sweep."
                    ) from crash
                reporter = Reporter(labelled("sweep", self.book))
                reporter.say(f"Ray or its driver died ({crash}). It starts again.")
            finally:
                child.stop(STOPPING + 1)


@contextmanager
def open_sweep(
    request: Request,
    points: Sequence[Point],
    now: datetime,
    listener: Listener,
    terms: Terms | None = None,
) -> Iterator[Session]:
    """Check the settings at these points, and hold the sweep's folder, its log and its mirror.

    A search has `terms`, which must be those that it began with.
    """
    jobs = [resolved(request.overrides(point), now).overrides for point in points]
    _require_alike(jobs)
    configs = list(map(configure, jobs))
    games = "+".join(dict.fromkeys(named_game(config).name for config in configs))
    kind = "search" if terms else "sweep"
    folder = open_folder(configs[0].run.dir or f"runs/{games}-{kind}")
    _require_free_for(kind, terms, folder)
    address = cluster_address(configs[0].cluster)
    needs_gpu = not address and any(choose_device(c.device) == "cuda" for c in configs)
    with locked(folder, run.TRAINER_LOCK), logbook(folder, run.TRAINING_LOG, listener) as book:
        fresh = stamp("sweep", id=uuid.uuid4().hex, began=now.isoformat(), terms=terms)
        state = fresh | read_sweep_state(folder)
        folder.write_json(run.SWEEP_STATE, state)
        began = datetime.fromisoformat(state["began"])
        config = configure(resolved(request.overrides(points[0]), began).overrides)
        experiment = config.tracking.experiment or games
        reporter = Reporter(labelled("sweep", book))
        with SweepTracker(config, experiment, state["id"], folder, reporter) as tracker:
            gpus = 1 if needs_gpu else 0
            sweep = Sweep(request, began, folder, experiment, tracker.run_id, address, gpus)
            yield Session(sweep, book, tracker)


def read_sweep_state(folder: Folder) -> dict[str, Any]:
    """Return what sweep.json holds, or nothing if there is none yet."""
    if not folder.has(run.SWEEP_STATE):
        return {}
    return upgraded("sweep", folder.at(run.SWEEP_STATE), folder.read_json(run.SWEEP_STATE)).header


def update_sweep_state(folder: Folder, **facts: Any) -> None:
    folder.write_json(run.SWEEP_STATE, read_sweep_state(folder) | facts)


def plan_of_finished(overrides: list[str]) -> Plan:
    """Return the plan of a job that has ended, for matches with its bot."""
    folder = locate(overrides)
    return make_plan([*overrides, "device=cpu"], folder, read_state(folder))


def varying_keys(jobs: Sequence[list[str]]) -> list[str]:
    """Return the keys of the settings that differ between these jobs."""
    return sorted({key_of(override) for job in jobs for override in set(job) ^ set(jobs[0])})


def require_no_failure(failed: Sequence[str], count: int) -> None:
    if failed:
        raise UserError(
            f"{len(failed)} of {count} jobs failed: {', '.join(sorted(failed))}. "
            "The same command tries them again."
        )


def _require_alike(jobs: Sequence[list[str]]) -> None:
    """Raise UserError if an interpolation or a group's file varies what all jobs must share."""
    for key in varying_keys(jobs):
        if key in NEVER_SWEPT:
            raise UserError(f"{key} is the same for all jobs, so it cannot follow what is swept.")


def _require_free_for(kind: str, terms: Terms | None, folder: Folder) -> None:
    """Raise UserError unless the folder is empty, or holds work that this command may continue."""
    state = read_sweep_state(folder)
    if not set(folder.names()) - {run.TRAINING_LOG}:
        return
    before, asked = state.get("terms") or {}, terms or {}
    if not state or bool(before) != bool(asked):
        raise UserError(f"{folder.path} is not empty, and holds no {kind}. Choose another run.dir.")
    for key in sorted(before.keys() | asked.keys()):
        if before.get(key) != asked.get(key):
            raise UserError(
                f"{folder.path} is a search that began with another {key}, so new scores could "
                "not be compared with its own. Choose another run.dir."
            )
