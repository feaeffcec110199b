"""MLflow's own web application, with a first page that opens on the newest runs."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

from pocketzero.errors import UserError
from pocketzero.pipeline.reporting.mlflow_pages import ALL_RUNS, save_views, view_address
from pocketzero.pipeline.reporting.mlflow_store import (
    PARENT_TAG,
    cause_of,
    configure_mlflow,
    database,
    end_abandoned,
    follow_a_move,
)

# MLflow has no settings for these. Left alone, it opens on its pages for GenAI, beside a chat.
OPENING_SCRIPT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
if (!location.hash) history.replaceState(null, "", %s);
</script>"""
# MLflow would fold a run's description, and with it the chart, down to five lines.
UNFOLDING_STYLE = """<style>
div:has(> [data-testid^="truncation-"]) { max-height: none !important; }
[data-testid^="truncation-"], [data-testid="show-comment-toggle"] { visibility: hidden; }
</style>"""


def mlflow_app(uri: str) -> Any:
    """Return the application that `mlflow server` would serve for the store at this address."""
    configure_mlflow()
    warnings.filterwarnings("ignore", module="mlflow")  # They are meant for MLflow's developers.
    from mlflow import MlflowClient
    from mlflow.server import app as pages
    from mlflow.server import constants
    from mlflow.server.fastapi_app import create_fastapi_app

    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = uri
    os.environ[constants.SERVE_ARTIFACTS_ENV_VAR] = "true"
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = "mlflow-artifacts:/"
    os.environ[constants.ARTIFACTS_DESTINATION_ENV_VAR] = "./mlartifacts"
    try:
        if file := database(uri):
            follow_a_move(file)
        client = MlflowClient(uri)
    except Exception as error:  # Each kind of store has errors of its own.
        raise UserError(f"MLflow cannot open its store. {cause_of(error, uri)}") from error
    index = Path(pages.static_folder, "index.html").read_text("utf-8")

    def first_page() -> str:
        script = OPENING_SCRIPT % json.dumps(_newest_view(client))
        return index.replace("<head>", f"<head>{script}{UNFOLDING_STYLE}", 1)

    pages.view_functions["serve"] = first_page
    return create_fastapi_app()


def _newest_view(client: Any) -> str:
    """Bring the view that holds the newest run up to date, and return its address."""
    experiment_ids = [experiment.experiment_id for experiment in client.search_experiments()]
    end_abandoned(client, experiment_ids)
    newest = client.search_runs(experiment_ids, max_results=1)
    if not newest:
        return "#/experiments"
    experiment_id = newest[0].info.experiment_id
    sweep_id = newest[0].data.tags.get(PARENT_TAG)
    save_views(client, experiment_id, sweep_id)
    return view_address(experiment_id, sweep_id or ALL_RUNS)
