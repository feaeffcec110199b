"""Mirror a run folder into MLflow, off the loop's path. What a failure misses is caught up."""

import queue
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml

from pocketzero.awake import awake
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.answers import answers
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.pipeline.reporting.mlflow_metrics import bot_metrics, iteration_metrics
from pocketzero.pipeline.reporting.mlflow_pages import (
    describe_run,
    file_address,
    run_address,
    save_views,
)
from pocketzero.pipeline.reporting.mlflow_store import (
    PARENT_TAG,
    PROCESS_TAG,
    begin,
    database,
    describe_failure,
    end_abandoned,
    log_metrics,
    open_run,
    tracking_uri,
    upload,
)
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.storage import run
from pocketzero.storage.run import RunState

ARTIFACTS = (
    run.BOT,
    run.REPORT,
    run.CHART,
    run.CONFIG,
    run.SUMMARY,
    run.TEACHER,
    run.STUDENT,
    run.STUDENTS,
    run.STUDENTS_CHART,
)
BOT_ONLY = "bot"  # Given in place of a status, to mirror only the bot.
PATIENCE = 60.0  # Seconds to wait for the last mirror on exit.
INTERRUPTED_PATIENCE = 3.0  # Likewise, after Ctrl-C.
SERVER_PATIENCE = 15.0  # The wait on exit ends once a server has been silent for these seconds.


class Request(NamedTuple):
    state: RunState
    status: str


class Tracker:
    """Mirrors a run into MLflow in the background.

    The artifacts have a thread of their own. They may be kept in another store, such as S3, whose
    failure or silence must not hold up the run's status.
    """

    def __init__(self, plan: Plan, reporter: Reporter, parent: str | None = None) -> None:
        self._plan, self._reporter, self._parent = plan, reporter, parent
        self._records = _Worker(self._mirror_records, self._complain)
        self._artifacts = _Worker(self._mirror_artifacts, self._complain_of_upload)
        self._latest: RunState | None = None
        self._client: Any = None
        self._run_id = self._artifact_uri = ""
        self._status = ""  # As it was last mirrored.
        self._uploaded: dict[str, int] = {}

    def __enter__(self) -> Tracker:
        self._records.start()
        self._artifacts.start()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if error and self._latest:
            self._records.ask(Request(self._latest, final_status(error)))
        deadline = awake() + (INTERRUPTED_PATIENCE if error is KeyboardInterrupt else PATIENCE)
        is_local = database(tracking_uri(self._plan.config.tracking.uri))
        for worker in (self._records, self._artifacts):
            worker.finish(deadline, PATIENCE if is_local else SERVER_PATIENCE)

    def mirror(self, state: RunState, finished: bool = False) -> None:
        """Queue this state to be mirrored, and return at once."""
        self._latest = state.copy()
        self._records.ask(Request(self._latest, "FINISHED" if finished else "RUNNING"))
        if finished:
            self._reporter.stage("storing the run in MLflow", minor=True)

    def mirror_bot(self, state: RunState) -> None:
        """Queue the bot to be mirrored.

        The run's status and its iterations are left to its trainer, which may be at work.
        """
        self._records.ask(Request(state, BOT_ONLY))
        self._reporter.stage("storing the bot in MLflow", minor=True)

    def _complain(self, error: Exception) -> None:
        self._reporter.say(describe_failure(error, self._plan.config.tracking.uri))

    def _complain_of_upload(self, error: Exception) -> None:
        uri = self._plan.config.tracking.uri
        self._reporter.say(describe_failure(error, uri, self._artifact_uri))

    def _mirror_records(self, request: Request) -> None:
        """Mirror the status first, since the process may end before the rest is done."""
        state, status = request
        if not self._run_id:
            self._connect(state)
        client, run_id = self._client, self._run_id
        known = client.get_run(run_id)
        self._records.note_progress()
        if status == BOT_ONLY and not known.data.params and PROCESS_TAG not in known.data.tags:
            status = "FINISHED"  # No trainer has reached this mirror, so none would end it.
        if status == "RUNNING" and not self._status == known.info.status == status:
            begin(client, run_id)
        elif status not in ("RUNNING", BOT_ONLY):
            client.set_terminated(run_id, status)
        self._artifact_uri = known.info.artifact_uri
        self._artifacts.ask(request)

        self._log_settings(known.data.params)
        if status != BOT_ONLY:
            missing = range(int(known.data.metrics.get("iteration", 0)) + 1, state.iteration + 1)
            log_metrics(client, run_id, {n: iteration_metrics(state, n) for n in missing})
            self._records.note_progress()
        if status in ("FINISHED", BOT_ONLY) and (summary := Summary.read(self._plan.folder)):
            log_metrics(client, run_id, bot_metrics(summary, state.iteration))
        self._describe(state, known.info.experiment_id)
        if status != self._status:
            save_views(client, known.info.experiment_id, self._parent)
            end_abandoned(client, [known.info.experiment_id])
        self._status = status

    def _connect(self, state: RunState) -> None:
        plan, tracking = self._plan, self._plan.config.tracking
        self._client, run_id = open_run(
            tracking.uri,
            tracking.experiment or plan.game.name,
            state.id,
            plan.folder,
            state.history,
        )
        if self._parent:
            self._client.set_tag(run_id, PARENT_TAG, self._parent)
        self._run_id = run_id

    def _log_settings(self, known: dict[str, str]) -> None:
        """Log new settings. Parameters cannot change in MLflow, but the config artifact does."""
        from mlflow.entities import Param

        settings = _flat(yaml.safe_load(self._plan.folder.read(run.CONFIG)))
        if params := [Param(key, value) for key, value in settings.items() if key not in known]:
            self._client.log_batch(self._run_id, params=params)

    def _describe(self, state: RunState, experiment_id: str) -> None:
        folder, run_id = self._plan.folder, self._run_id
        links = {}
        if folder.has(run.BOT):  # MLflow has no preview of C++.
            links[f"download {run.BOT}"] = file_address(run_id, run.BOT)
        if folder.has(run.REPORT):
            links["the report"] = run_address(experiment_id, run_id, f"artifacts/{run.REPORT}")
        links["all charts"] = run_address(experiment_id, run_id, "model-metrics")
        image = run.CHART if folder.has(run.CHART) else None
        text = "\n".join(answer.headline for answer in answers(folder, state))
        describe_run(self._client, run_id, links, text, image)

    def _mirror_artifacts(self, _: Request) -> None:
        folder = self._plan.folder
        for name in filter(folder.has, ARTIFACTS):
            data = folder.read(name)
            if self._uploaded.get(name) != hash(data):
                upload(self._client, self._run_id, name, data)
                self._uploaded[name] = hash(data)
                self._artifacts.note_progress()


class _Worker(threading.Thread):
    """Serves the newest request that waits. It reports the first failure of several in a row."""

    def __init__(
        self, serve: Callable[[Request], None], complain: Callable[[Exception], None]
    ) -> None:
        super().__init__(daemon=True)
        self._serve, self._complain = serve, complain
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._silent_since: float | None = None  # While a request is under way.

    def ask(self, request: Request) -> None:
        self._requests.put(request)

    def note_progress(self) -> None:
        self._silent_since = awake()

    def finish(self, deadline: float, longest_silence: float) -> None:
        """Wait for the last request, until the deadline or so many seconds with no progress."""
        self._requests.put(None)
        while self.is_alive() and awake() < deadline:
            since = self._silent_since
            if since is not None and awake() > since + longest_silence:
                return
            self.join(0.1)

    def run(self) -> None:
        is_failing = is_closing = False
        while not is_closing and (request := self._requests.get()):
            while not self._requests.empty():  # The newest state holds all that older ones do.
                newer = self._requests.get()
                request = newer or request
                is_closing = is_closing or newer is None
            self.note_progress()
            try:
                self._serve(request)
                is_failing = False
            except Exception as error:  # Nothing in MLflow may end a run.
                if not is_failing:
                    self._complain(error)
                is_failing = True
            self._silent_since = None


def final_status(error: type[BaseException] | None) -> str:
    """Return MLflow's status for work that has ended with this kind of exception, or with none."""
    if error is KeyboardInterrupt:
        return "KILLED"
    return "FAILED" if error else "FINISHED"


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        elif value is not None:
            flat[prefix + key] = str(value)
    return flat
