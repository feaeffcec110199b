"""Mirror a run folder into MLflow, off the loop's path. What a failure misses is caught up."""

import copy
import logging
import os
import queue
import tempfile
import threading
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.progress import Progress
from pocketzero.pipeline.store import configure_mlflow, database, tracking_uri
from pocketzero.storage import run
from pocketzero.storage.run import RunState

ARTIFACTS = (
    run.CONFIG,
    run.CHART,
    run.TEACHER,
    run.STUDENT,
    run.BOT,
    run.SUMMARY,
    run.STUDENTS,
    run.STUDENTS_CHART,
)
RUN_TAG = "pocketzero.run"
PATIENCE = 60.0  # Seconds to wait for the last mirror.


class Tracker:
    def __init__(self, plan: Plan, display: Progress) -> None:
        self._plan, self._display = plan, display
        self._requests: queue.SimpleQueue[tuple[RunState, str] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._latest: RunState | None = None
        self._client: Any = None
        self._run_id = ""
        self._uploaded: dict[str, int] = {}

    def __enter__(self) -> "Tracker":
        self._thread.start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        interrupted = error is KeyboardInterrupt
        if error and self._latest:
            self._requests.put((self._latest, "KILLED" if interrupted else "FAILED"))
        self._requests.put(None)
        self._thread.join(3 if interrupted else PATIENCE)

    def mirror(self, state: RunState, finished: bool = False) -> None:
        self._latest = copy.deepcopy(state)
        self._requests.put((self._latest, "FINISHED" if finished else "RUNNING"))

    def _serve(self) -> None:
        failing = closing = False
        while not closing and (request := self._requests.get()):
            while not self._requests.empty():  # The newest state holds all that older ones do.
                newer = self._requests.get()
                request, closing = newer or request, newer is None
            try:
                self._mirror(*request)
                failing = False
            except Exception as error:  # Nothing in MLflow may end a run.
                if not failing:
                    reason = f"{type(error).__name__}: {str(error).partition(chr(10))[0][:200]}"
                    self._display.say(f"MLflow is behind, and will catch up when it can. {reason}")
                failing = True

    def _mirror(self, state: RunState, status: str) -> None:
        if not self._run_id:
            self._connect(state)
        from mlflow.entities import Metric, Param

        client, folder = self._client, self._plan.folder
        known = client.get_run(self._run_id).data
        stamp = round(time.time() * 1000)
        # Parameters cannot change in MLflow. The config artifact has the present ones.
        settings = _flat(yaml.safe_load(folder.read(run.CONFIG)))
        params = [Param(key, value) for key, value in settings.items() if key not in known.params]
        client.log_batch(self._run_id, params=params)
        for number in range(int(known.metrics.get("iteration", 0)) + 1, state.iteration + 1):
            values = state.history[number - 1] | {"iteration": number}
            client.log_batch(
                self._run_id, [Metric(*item, stamp, number) for item in values.items()]
            )
        if status == "FINISHED":
            strength = folder.read_json(run.SUMMARY)["strength"]
            keys = ("score", "score_low", "score_high", "games")
            final = [Metric(f"bot_{key}", strength[key], stamp, state.iteration) for key in keys]
            client.log_batch(self._run_id, final)
        for name in filter(folder.has, ARTIFACTS):
            self._upload(name, folder.read(name))
        if status == "RUNNING":
            client.update_run(self._run_id, status)
        else:
            client.set_terminated(self._run_id, status)

    def _connect(self, state: RunState) -> None:
        configure_mlflow()
        os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
        os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
        from mlflow import MlflowClient

        logging.getLogger("alembic").setLevel(logging.ERROR)
        tracking = self._plan.config.tracking
        uri, name = tracking_uri(tracking.uri), tracking.experiment or self._plan.game.name
        if file := database(uri):
            file.parent.mkdir(parents=True, exist_ok=True)
        # Processes that create a new store together break it.
        with FileLock(file.with_name(f".{file.name}.lock")) if file else nullcontext():
            client = MlflowClient(uri)
            if found := client.get_experiment_by_name(name):
                experiment = found.experiment_id
                if found.lifecycle_stage == "deleted":  # Its name stays taken.
                    client.restore_experiment(experiment)
            else:
                artifacts = (file.parent / "mlflow-artifacts").as_uri() if file else None
                experiment = client.create_experiment(name, artifacts)
        runs = client.search_runs([experiment], f"tags.`{RUN_TAG}` = '{state.id}'")
        title = Path(self._plan.folder.path).name
        mirror = (
            runs[0] if runs else client.create_run(experiment, None, {RUN_TAG: state.id}, title)
        )
        self._client, self._run_id = client, mirror.info.run_id

    def _upload(self, name: str, data: bytes) -> None:
        if self._uploaded.get(name) != hash(data):
            with tempfile.TemporaryDirectory() as scratch:
                Path(scratch, name).write_bytes(data)
                self._client.log_artifact(self._run_id, str(Path(scratch, name)))
            self._uploaded[name] = hash(data)


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = str(value)
    return flat
