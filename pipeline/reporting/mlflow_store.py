"""Where MLflow keeps its runs, and how to reach them."""

import logging
import os
import posixpath
import re
import socket
import sqlite3
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import psutil

from pocketzero.actors.start import is_in_ray_working_dir
from pocketzero.errors import UserError
from pocketzero.passwords import without_pieces_of
from pocketzero.paths import user_path
from pocketzero.storage import run
from pocketzero.storage.folder import S3, Folder
from pocketzero.storage.records import IterationRecord

DEFAULT_DATABASE = "runs/mlflow.db"
SQLITE = "sqlite:///"
RUN_TAG = "pocketzero.run"
FOLDER_TAG = "pocketzero.folder"
PROCESS_TAG = "pocketzero.process"  # The process that last worked on a run, as PID@HOST.
ARTIFACTS = "mlflow-artifacts"  # The folder beside a database.
PARENT_TAG = "mlflow.parentRunId"
MOST_METRICS = 1000  # MLflow's limit for one request.
SETTINGS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",  # It points outside this machine.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # With the default, one call can block for minutes.
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # Its workers take gigabytes.
}


def tracking_uri(chosen: str | None) -> str:
    """Return MLflow's address: the chosen one, MLFLOW_TRACKING_URI or the default database."""
    home = Path.home() if is_in_ray_working_dir(str(Path.cwd())) else Path.cwd()
    uri = chosen or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_DATABASE
    is_file = uri.endswith(".db") and "://" not in uri
    return SQLITE + quote(str(home / user_path(uri))) if is_file else uri


def database(uri: str) -> Path | None:
    """Return the file that an SQLite address names, or None for any other address."""
    return Path(unquote(uri.removeprefix(SQLITE))).absolute() if uri.startswith(SQLITE) else None


def configure_mlflow() -> None:
    """Set MLflow's environment variables. Call this before importing mlflow."""
    for name, value in SETTINGS.items():
        os.environ.setdefault(name, value)


def open_run(
    chosen: str | None,
    experiment: str,
    identity: str,
    folder: Folder,
    history: Sequence[IterationRecord] = (),
) -> tuple[Any, str]:
    """Return a client, and MLflow's id of the run that mirrors a folder. It is made if need be.

    A folder that was moved keeps its mirror. A copy has the same `identity`, but gets its own.
    """
    client, number, file = _open_experiment(tracking_uri(chosen), experiment)
    here = _place(folder.path, file)
    mirrors = client.search_runs([number], f"tags.`{RUN_TAG}` = '{identity}'")
    places = {mirror.info.run_id: _mirrored_place(mirror, here) for mirror in mirrors}
    own = [mirror for mirror in mirrors if places[mirror.info.run_id] == here] or [
        mirror
        for mirror in mirrors
        if _continues(history, mirror.data.metrics)
        and not _holds(places[mirror.info.run_id], file, identity)
    ]
    title = Path(folder.path).name
    mirror = own[0] if own else client.create_run(number, None, {RUN_TAG: identity}, title)
    if mirror.data.tags.get(FOLDER_TAG) != here:
        client.set_tag(mirror.info.run_id, FOLDER_TAG, here)
    return client, mirror.info.run_id


def _open_experiment(uri: str, experiment: str) -> tuple[Any, str, Path | None]:
    """Return a client, the experiment's id, and the database if it is a file."""
    if file := database(uri):
        file.parent.mkdir(parents=True, exist_ok=True)
    configure_mlflow()
    from filelock import FileLock
    from mlflow import MlflowClient

    logging.getLogger("alembic").setLevel(logging.ERROR)
    # Processes that create a new store together break it.
    with FileLock(file.with_name(f".{file.name}.lock")) if file else nullcontext():
        # A kill during creation breaks it too, so make it under another name and rename it.
        if file and not file.exists():
            partial = file.with_name(f".{file.name}.new")
            partial.unlink(missing_ok=True)
            MlflowClient(SQLITE + quote(str(partial))).search_experiments()
            partial.replace(file)
        client = MlflowClient(uri)
        if file:
            follow_a_move(file)
        if found := client.get_experiment_by_name(experiment):
            if found.lifecycle_stage == "deleted":  # Its name stays taken.
                client.restore_experiment(found.experiment_id)
            return client, found.experiment_id, file
        artifacts = (file.parent / ARTIFACTS).as_uri() if file else None
        return client, client.create_experiment(experiment, artifacts), file


def follow_a_move(file: Path) -> None:
    """Point a database at the artifacts beside it. MLflow stores their absolute paths."""
    beside = file.parent / ARTIFACTS
    with closing(sqlite3.connect(file, timeout=30)) as connection, connection:
        rows = connection.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall()
        for (old,) in rows:
            is_ours = old and old.startswith("file://") and old.endswith(f"/{ARTIFACTS}")
            if not is_ours or old == beside.as_uri():
                continue
            if Path(unquote(old.removeprefix("file://"))).exists() and not beside.exists():
                continue  # Only the database has moved.
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": beside.as_uri()},
                )


def _place(path: str, file: Path | None) -> str:
    """Name a folder as seen from the database, so that the two can move together."""
    if path.startswith(S3):
        return path
    real = os.path.realpath(path)
    return os.path.relpath(real, file.parent.resolve()) if file else real


def _mirrored_place(mirror: Any, here: str) -> str:
    """Return the folder that a mirror stands for. One with no tag has only that folder's name."""
    return str(
        mirror.data.tags.get(FOLDER_TAG)
        or posixpath.join(posixpath.dirname(here), mirror.info.run_name)
    )


def _holds(place: str, file: Path | None, identity: str) -> bool:
    """Say whether a run or a sweep with this identity is still there."""
    is_relative = file and not place.startswith(S3)
    try:
        folder = Folder.open(str(file.parent / place) if file and is_relative else place)
        states = filter(folder.has, (run.STATE, run.SWEEP_STATE))
        return any(folder.read_json(name).get("id") == identity for name in states)
    except UserError, OSError:
        return True  # When in doubt, two runs do less harm than a mixed one.


def _continues(history: Sequence[IterationRecord], latest: Mapping[str, float]) -> bool:
    """Say whether a history begins with the iterations of a mirror with these latest metrics."""
    count = int(latest.get("iteration", 0))
    return not count or (
        count <= len(history) and history[count - 1].learning.loss == latest["loss"]
    )


def begin(client: Any, run_id: str) -> None:
    """Mark a run as running in this process."""
    client.set_tag(run_id, PROCESS_TAG, f"{os.getpid()}@{socket.gethostname()}")
    client.update_run(run_id, "RUNNING")


def end_abandoned(client: Any, experiment_ids: Sequence[str]) -> None:
    """Mark as killed each running run whose process was on this machine, and is gone."""
    for mirror in client.search_runs(experiment_ids, "attributes.status = 'RUNNING'"):
        pid, _, host = mirror.data.tags.get(PROCESS_TAG, "").partition("@")
        if host == socket.gethostname() and pid.isdecimal() and not psutil.pid_exists(int(pid)):
            client.set_terminated(mirror.info.run_id, "KILLED")


def log_metrics(client: Any, run_id: str, steps: Mapping[int, Mapping[str, float]]) -> None:
    """Log each step's metrics in few requests. No step is split between two of them."""
    from mlflow.entities import Metric

    stamp = round(time.time() * 1000)
    batch: list[Any] = []
    for step, values in steps.items():
        if len(batch) + len(values) > MOST_METRICS:
            client.log_batch(run_id, batch)
            batch = []
        batch += [Metric(name, value, stamp, step) for name, value in values.items()]
    if batch:
        client.log_batch(run_id, batch)


def upload(client: Any, run_id: str, name: str, data: bytes) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, name).write_bytes(data)
        client.log_artifact(run_id, str(Path(scratch, name)))


def describe_failure(error: BaseException, chosen: str | None, artifacts: str = "") -> str:
    """Say what went wrong with the store at the `chosen` address, and show no password.

    `artifacts` is their address, if it was an upload that failed.
    """
    if artifacts:  # boto3 puts the cause after two long paths, but also chains it.
        error = error.__context__ or error
    where = f" It cannot store files in {artifacts}." if artifacts else ""
    return f"MLflow is behind, and will catch up when it can.{where} {cause_of(error, chosen)}"


def cause_of(error: BaseException, chosen: str | None) -> str:
    """Return an error as one short line, with no password of the `chosen` address."""
    said = without_pieces_of(tracking_uri(chosen), str(error))
    said = re.sub(r"(?<=://)\S*@|\?\S+", "", said).partition("\n")[0][:200]
    return f"{type(error).__name__}: {said}"
