"""Mirror a run folder into MLflow, off the loop's path. What a failure misses is caught up."""

import queue
import threading
import time
from dataclasses import asdict
from typing import Any

import yaml

from pocketzero.awake import awake
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.pipeline.reporting.mlflow_store import (
    PARENT_TAG,
    configure_mlflow,
    database,
    describe_failure,
    open_run,
    tracking_uri,
    upload,
)
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.storage import run
from pocketzero.storage.run import RunState

ARTIFACTS = (
    run.CONFIG,
    run.REPORT,
    run.CHART,
    run.TEACHER,
    run.STUDENT,
    run.BOT,
    run.SUMMARY,
    run.STUDENTS,
    run.STUDENTS_CHART,
)
BOT_ONLY = "bot"  # Given in place of a status, to mirror only the bot.
PATIENCE = 60.0  # Seconds to wait for the last mirror on exit.
SERVER_PATIENCE = 15.0  # The wait on exit ends once a server has been silent for these seconds.


class Tracker:
    """Mirrors a run into MLflow on a background thread."""

    def __init__(self, plan: Plan, reporter: Reporter, parent: str | None = None) -> None:
        self._plan, self._reporter, self._parent = plan, reporter, parent
        self._requests: queue.SimpleQueue[tuple[RunState, str] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._latest: RunState | None = None
        self._client: Any = None
        self._run_id = ""
        self._uploaded: dict[str, int] = {}
        self._silent_since: float | None = None  # While a mirror is under way.

    def __enter__(self) -> "Tracker":
        self._thread.start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        interrupted = error is KeyboardInterrupt
        if error and self._latest:
            self._requests.put((self._latest, "KILLED" if interrupted else "FAILED"))
        self._requests.put(None)
        deadline = awake() + (3 if interrupted else PATIENCE)
        while self._thread.is_alive() and awake() < deadline and not self._server_hangs():
            self._thread.join(0.1)

    def _server_hangs(self) -> bool:
        if database(tracking_uri(self._plan.config.tracking.uri)):
            return False
        since = self._silent_since
        return since is not None and awake() > since + SERVER_PATIENCE

    def mirror(self, state: RunState, finished: bool = False) -> None:
        """Queue this state to be mirrored, and return at once."""
        self._latest = state.copy()
        self._requests.put((self._latest, "FINISHED" if finished else "RUNNING"))

    def mirror_bot(self, state: RunState) -> None:
        """Queue the bot to be mirrored.

        The run's status and its iterations are left to its trainer, which may be at work.
        """
        self._requests.put((state, BOT_ONLY))

    def _serve(self) -> None:
        failing = closing = False
        while not closing and (request := self._requests.get()):
            while not self._requests.empty():  # The newest state holds all that older ones do.
                newer = self._requests.get()
                request = newer or request
                closing = newer is None
            try:
                self._mirror(*request)
                failing = False
                self._silent_since = None
            except Exception as error:  # Nothing in MLflow may end a run.
                if not failing:
                    self._reporter.say(describe_failure(error, self._plan.config.tracking.uri))
                failing = True

    def _mirror(self, state: RunState, status: str) -> None:
        configure_mlflow()
        from mlflow.entities import Metric, Param

        self._silent_since = self._silent_since or awake()
        if not self._run_id:
            self._connect(state)

        client, folder = self._client, self._plan.folder
        known = client.get_run(self._run_id).data
        self._silent_since = awake()
        stamp = round(time.time() * 1000)
        # Parameters cannot change in MLflow. The config artifact has the present ones.
        settings = _flat(yaml.safe_load(folder.read(run.CONFIG)))
        params = [Param(key, value) for key, value in settings.items() if key not in known.params]
        client.log_batch(self._run_id, params=params)
        last = 0 if status == BOT_ONLY else state.iteration
        for number in range(int(known.metrics.get("iteration", 0)) + 1, last + 1):
            values = state.history[number - 1].flat() | {"iteration": number}
            client.log_batch(
                self._run_id, [Metric(*item, stamp, number) for item in values.items()]
            )
            self._silent_since = awake()
        if status in ("FINISHED", BOT_ONLY) and (summary := Summary.read(folder)):
            strength = asdict(summary.strength)
            keys = ("score", "score_low", "score_high", "games")
            final = [Metric(f"bot_{key}", strength[key], stamp, state.iteration) for key in keys]
            client.log_batch(self._run_id, final)
        for name in filter(folder.has, ARTIFACTS):
            self._upload(name, folder.read(name))
        if status == "RUNNING":
            client.update_run(self._run_id, status)
        elif status != BOT_ONLY:
            client.set_terminated(self._run_id, status)

    def _connect(self, state: RunState) -> None:
        plan, tracking = self._plan, self._plan.config.tracking
        self._client, self._run_id = open_run(
            tracking.uri,
            tracking.experiment or plan.game.name,
            state.id,
            plan.folder,
            state.history,
        )
        if self._parent:
            self._client.set_tag(self._run_id, PARENT_TAG, self._parent)

    def _upload(self, name: str, data: bytes) -> None:
        if self._uploaded.get(name) != hash(data):
            upload(self._client, self._run_id, name, data)
            self._uploaded[name] = hash(data)
            self._silent_since = awake()


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = str(value)
    return flat
