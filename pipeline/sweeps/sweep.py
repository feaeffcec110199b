"""`train -m`: a run for each combination of settings, side by side, and then their tournament."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from datetime import datetime

from pocketzero.actors.start import connected
from pocketzero.conf.compose import configure
from pocketzero.conf.request import Point, Request, grid
from pocketzero.conf.schema import Config
from pocketzero.errors import UserError
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.reporting.events import Listener, Reporter, labelled
from pocketzero.pipeline.reporting.png import ratings_chart
from pocketzero.pipeline.reporting.sweep_tracking import JobResult
from pocketzero.pipeline.reporting.tables import WHOLE, as_csv
from pocketzero.pipeline.sweeps.launcher import Launcher
from pocketzero.pipeline.sweeps.session import (
    Sweep,
    open_sweep,
    read_sweep_state,
    require_no_failure,
    update_sweep_state,
)
from pocketzero.pipeline.sweeps.standings import describe_duels, describe_ratings
from pocketzero.pipeline.sweeps.tournament import Tournament, hold_tournament
from pocketzero.storage.folder import Folder

RATINGS, DUELS, CHART = "ratings.csv", "duels.csv", "ratings.png"


def run_sweep(
    request: Request, now: datetime, listener: Listener, publish: Callable[[str], object]
) -> None:
    """Run all jobs and their tournament. `publish` gets the results as text."""
    points = named_points(request)
    with open_sweep(request, list(points.values()), now, listener) as session:
        folder = session.sweep.folder
        failed, tournament = session.supervise(_drive)
        update_sweep_state(folder, tournament=asdict(tournament))
        files = _write_results(tournament, folder)
        results = _describe(tournament, folder, files) if files else ""
        if results:
            session.book.write(results)
            publish(results)
        session.tracker.publish(_job_results(points, folder, tournament), files, results)
        require_no_failure(failed, len(points))


def named_points(request: Request) -> dict[str, Point]:
    """Return each combination, by its job's name: the settings that differ between the jobs."""
    combinations = grid(request.axes)
    points = {}
    for point in combinations:
        name = ",".join(sorted(without_passwords(f"{key}={point[key]}") for key in point))
        points[re.sub(r"[^\w=,.+-]+", "_", name.replace("[", "").replace("]", ""))] = point
    if len(points) < len(combinations):
        raise UserError("Two jobs would get the same folder. Make their values differ by a letter.")
    return points


def in_turn(configs: Mapping[str, Config]) -> list[str]:
    """Order the jobs seed by seed, so that the arms meet the same conditions on the machine."""
    return sorted(configs, key=lambda name: configs[name].seed)


def _drive(listener: Listener, sweep: Sweep) -> tuple[list[str], Tournament]:
    """Return the names of the jobs that failed, and the tournament of the others."""
    jobs = {name: sweep.job(name, point) for name, point in named_points(sweep.request).items()}
    configs = {name: configure(overrides) for name, overrides in jobs.items()}
    wants_gpu = any(config.device != "cpu" for config in configs.values())
    state = read_sweep_state(sweep.folder)
    held = Tournament.read(state["tournament"]) if "tournament" in state else None
    with connected(sweep.address, None, sweep.gpus) as connection:
        with Launcher[None](connection, listener, len(jobs), wants_gpu) as launcher:
            for name in in_turn(configs):
                cores = launcher.wait_for_room(configs[name].cores)
                launcher.start(name, sweep.train, jobs[name], cores)
            launcher.wait_for_all()
        finished = {name: jobs[name] for name in jobs if name not in launcher.failed}
        reporter = Reporter(labelled("sweep", listener))
        return launcher.failed, hold_tournament(finished, held, reporter)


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


def _job_results(names: Iterable[str], folder: Folder, tournament: Tournament) -> list[JobResult]:
    """Return each job's folder, with its bot's rating if it has played."""
    ratings = {
        row.job: {"elo": row.elo, "elo_low": row.elo_low, "elo_high": row.elo_high}
        for row in tournament.rows
        if row.percent == WHOLE
    }
    return [JobResult(Folder.open(folder.at(name)), ratings.get(name, {})) for name in names]
