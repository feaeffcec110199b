"""`train -m`: a run for each combination of settings, side by side on one cluster."""

import itertools
import re
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from pocketzero.actors.child import Child, Crashed
from pocketzero.actors.start import cluster_address
from pocketzero.conf.compose import choices, configure, key_of, merge
from pocketzero.errors import UserError
from pocketzero.learner.device import choose_device
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.plan.resolve import locate, named_game, open_folder
from pocketzero.pipeline.reporting.events import Listener, Reporter, labelled
from pocketzero.pipeline.reporting.logbook import Logbook, logbook
from pocketzero.pipeline.reporting.png import ratings_chart
from pocketzero.pipeline.reporting.sweep_tracking import JobResult, SweepTracker
from pocketzero.pipeline.reporting.tables import WHOLE, as_csv
from pocketzero.pipeline.sweeps.jobs import STOPPING, Jobs, SweepWork, drive_sweep
from pocketzero.pipeline.sweeps.standings import describe_duels, describe_ratings
from pocketzero.pipeline.sweeps.tournament import Tournament
from pocketzero.pipeline.training.supervisor import RESTARTS
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.formats import stamp, upgraded
from pocketzero.storage.locks import locked

RATINGS, DUELS, CHART = "ratings.csv", "duels.csv", "ratings.png"
MOST_JOBS = 1000


def sweep(overrides: Sequence[str], listener: Listener, publish: Callable[[str], object]) -> None:
    """Run all jobs and their tournament. `publish` gets the results as text."""
    jobs = jobs_of(overrides)
    configs = {name: configure(settings) for name, settings in jobs.items()}
    games = {name: named_game(config).name for name, config in configs.items()}
    config = next(iter(configs.values()))
    experiment = "+".join(dict.fromkeys(games.values()))
    folder = open_folder(config.run.dir or f"runs/{experiment}-sweep")
    if not folder.has(run.SWEEP_STATE) and set(folder.names()) - {run.TRAINING_LOG}:
        raise UserError(f"{folder.path} is not empty, and holds no sweep. Choose another run.dir.")
    address = cluster_address(config.cluster)
    needs_gpu = not address and any(choose_device(c.device) == "cuda" for c in configs.values())
    experiment = config.tracking.experiment or experiment
    places = {
        name: merge(settings, [f"run.dir={folder.at(name)}", f"tracking.experiment={experiment}"])
        for name, settings in jobs.items()
    }
    with locked(folder, run.TRAINER_LOCK), logbook(folder, run.TRAINING_LOG, listener) as book:
        state = _open(folder)
        reporter = Reporter(labelled("sweep", book))
        with SweepTracker(config, experiment, state["id"], folder, reporter) as tracker:
            held = Tournament.read(state["tournament"]) if "tournament" in state else None
            gpus = 1 if needs_gpu else 0
            work = SweepWork(places, address, gpus, parent=tracker.run_id, held=held)
            failed, tournament = _supervise(work, reporter, book)
            folder.write_json(run.SWEEP_STATE, state | {"tournament": asdict(tournament)})
            files = _write_results(tournament, folder)
            results = _describe(tournament, folder, files) if files else ""
            if results:
                book.write(results)
                publish(results)
            tracker.publish(_job_results(places, tournament), files, results)
            if failed:
                raise UserError(
                    f"{len(failed)} of {len(jobs)} jobs failed: {', '.join(failed)}. "
                    "The same command tries them again."
                )


def _supervise(work: SweepWork, reporter: Reporter, book: Logbook) -> tuple[list[str], Tournament]:
    """Do the work in a child, since Ray ends its driver's whole process when its node fails."""
    deaths = 0
    while True:
        child = Child(drive_sweep, work, listener=book)
        try:
            return child.result()
        except Crashed as crash:
            book.write(crash.details)
            deaths += 1
            if deaths > RESTARTS:
                raise UserError(
                    f"Ray or its driver died {deaths} times ({crash}). "
                    "The same command continues the sweep."
                ) from crash
            reporter.say(f"Ray or its driver died ({crash}). It starts again.")
        finally:
            child.stop(STOPPING + 1)


def jobs_of(overrides: Sequence[str]) -> Jobs:
    """Return a job for each combination, named for the settings that differ between the jobs."""
    options = [choices(override) for override in merge([], overrides)]
    combinations = list(itertools.islice(itertools.product(*options), MOST_JOBS + 1))
    if len(combinations) > MOST_JOBS:
        raise UserError(f"A sweep has at most {MOST_JOBS:,} jobs.")
    swept = {key_of(values[0]) for values in options if len(values) > 1}
    if not swept:
        raise UserError("-m needs a setting with several values, such as seed=1,2,3.")
    jobs = {}
    for settings in combinations:
        name = ",".join(without_passwords(one) for one in settings if key_of(one) in swept)
        folder_name = re.sub(r"[^\w=,.+-]+", "_", name.replace("[", "").replace("]", ""))
        jobs[folder_name] = list(settings)
    if len(jobs) < len(combinations):
        raise UserError("Two jobs would get the same folder. Make their values differ by a letter.")
    return jobs


def _open(folder: Folder) -> dict[str, Any]:
    if not folder.has(run.SWEEP_STATE):
        folder.write_json(run.SWEEP_STATE, stamp("sweep", id=uuid.uuid4().hex))
    return upgraded("sweep", folder.at(run.SWEEP_STATE), folder.read_json(run.SWEEP_STATE)).header


def _write_results(tournament: Tournament, folder: Folder) -> dict[str, bytes]:
    """Write the tournament's tables and chart, and return them by name."""
    if not (rows := tournament.rows):
        return {}
    files = {RATINGS: as_csv(rows).encode(), CHART: ratings_chart(rows)}
    if duels := tournament.duels:
        files[DUELS] = as_csv(duels).encode()
    for name, data in files.items():
        folder.write(name, data)
    return files


def _describe(tournament: Tournament, folder: Folder, files: Iterable[str]) -> str:
    parts = [describe_ratings(tournament.rows)]
    if duels := tournament.duels:
        parts.append(describe_duels(duels))
    return "\n\n".join([*parts, f"{folder.path} holds the runs, {', '.join(files)}."])


def _job_results(jobs: Jobs, tournament: Tournament) -> list[JobResult]:
    """Return each job's folder, with its bot's rating if it has played."""
    ratings = {
        row.job: {"elo": row.elo, "elo_low": row.elo_low, "elo_high": row.elo_high}
        for row in tournament.rows
        if row.percent == WHOLE
    }
    return [JobResult(locate(settings), ratings.get(name, {})) for name, settings in jobs.items()]
