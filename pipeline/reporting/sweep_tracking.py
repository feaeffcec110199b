"""Mirror a sweep into MLflow: a run of its own above its jobs, and a view that compares them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pocketzero.conf.schema import Config
from pocketzero.pipeline.plan.resolve import read_state
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.pipeline.reporting.mlflow_metrics import BAR_STEP
from pocketzero.pipeline.reporting.mlflow_pages import (
    describe_run,
    run_address,
    save_views,
    view_address,
)
from pocketzero.pipeline.reporting.mlflow_store import (
    PARENT_TAG,
    begin,
    describe_failure,
    end_abandoned,
    log_metrics,
    open_run,
    upload,
)
from pocketzero.pipeline.reporting.tracking import final_status
from pocketzero.storage.folder import Folder


class JobResult(NamedTuple):
    """An ended job's folder, and what the sweep has measured of it.

    A metric such as `elo`, `elo_low` or `score` is logged as `strength/sweep_elo` and so on. The
    sweep's view is sorted by `elo`, or else by `score`.
    """

    folder: Folder
    metrics: Mapping[str, float]


class SweepTracker:
    """The sweep's own run in MLflow, which gets its final status when the `with` block ends.

    A failure in MLflow never ends a sweep. `run_id` is None until MLflow has been reached.
    """

    def __init__(
        self, config: Config, experiment: str, identity: str, folder: Folder, reporter: Reporter
    ) -> None:
        self._uri, self._experiment = config.tracking.uri, experiment
        self._identity, self._folder, self._reporter = identity, folder, reporter
        self._client: Any = None
        self._experiment_id = ""
        self.run_id: str | None = None

    def __enter__(self) -> SweepTracker:
        with self._reporting_failure():
            self._connect()
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self.run_id:
            with self._reporting_failure():
                self._client.set_terminated(self.run_id, final_status(error))
                end_abandoned(self._client, [self._experiment_id])

    def publish(self, jobs: Sequence[JobResult], files: Mapping[str, bytes], text: str) -> None:
        """Log each job's results, describe the sweep with `text`, and upload its files.

        Jobs that began while MLflow was away are adopted. This may be called several times.
        """
        with self._reporting_failure():
            run_id = self.run_id or self._connect()
            for job in jobs:
                self._log_job(job, run_id)
            save_views(self._client, self._experiment_id, run_id)
            links = {"compare the runs": view_address(self._experiment_id, run_id)}
            for name in files:
                links[name] = run_address(self._experiment_id, run_id, f"artifacts/{name}")
            image = next((name for name in files if name.endswith(".png")), None)
            describe_run(self._client, run_id, links, text, image)
            for name, data in files.items():
                upload(self._client, run_id, name, data)

    def _connect(self) -> str:
        self._client, run_id = open_run(self._uri, self._experiment, self._identity, self._folder)
        self._experiment_id = self._client.get_run(run_id).info.experiment_id
        self.run_id = run_id
        begin(self._client, run_id)
        return run_id

    def _log_job(self, job: JobResult, parent: str) -> None:
        if not (state := read_state(job.folder)):
            return
        client, run_id = open_run(self._uri, self._experiment, state.id, job.folder, state.history)
        client.set_tag(run_id, PARENT_TAG, parent)
        metrics = {f"strength/sweep_{name}": value for name, value in job.metrics.items()}
        log_metrics(client, run_id, {BAR_STEP: metrics})
        if client.get_run(run_id).info.status == "RUNNING":  # The job's end never reached MLflow.
            client.set_terminated(run_id, "FAILED" if state.finished is None else "FINISHED")

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._reporter.say(describe_failure(error, self._uri))
