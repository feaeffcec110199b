"""What MLflow's pages show beside the metrics: saved views of runs, and each run's description."""

import html
import json
import time
from collections.abc import Sequence
from typing import Any

from pocketzero.pipeline.reporting.mlflow_store import PARENT_TAG

KIND_TAG = "mlflow.experimentKind"
VIEW_TAG = "mlflow.sharedViewState."
DESCRIPTION_TAG = "mlflow.note.content"
END_OF_OURS = "<!-- pocketzero rewrites all above this line. Add your own notes below it. -->"
ALL_RUNS = "runs"  # The key of an experiment's view. That of a sweep's view is the sweep's run id.
# A view shows the first few of these that its runs have, and a sweep's is sorted by the first.
STRENGTHS = (
    "strength/sweep_elo",
    "strength/sweep_score",
    "strength/sweep_confirmed_score",
    "strength/sweep_elo_low",
    "strength/sweep_elo_high",
    "strength/bot_score",
    "strength/elo",
    "strength/reference_score",
)
PLACES = ("run.dir", "cluster", "tracking.uri", "tracking.experiment")  # They explain no result.
MOST_STRENGTHS, MOST_SETTINGS = 3, 8  # In a view.
LETTER_WIDTH = 7  # Pixels. MLflow would cut the names of the columns short.
LONGEST_TEXT = 4000  # MLflow cuts a description at 8,000 characters, and notes need room too.
MOST_RUNS = 200  # The newest runs, from which a view's columns are chosen.


def view_address(experiment_id: str, key: str) -> str:
    """Return the address of a saved view, relative to MLflow's first page."""
    query = f"workflowType=machine_learning&viewStateShareKey={key}"
    return f"#/experiments/{experiment_id}/runs?{query}"


def save_views(client: Any, experiment_id: str, sweep_id: str | None = None) -> None:
    """Save the view of an experiment's runs, and that of one of its sweeps."""
    client.set_experiment_tag(experiment_id, KIND_TAG, "custom_model_development")
    runs = client.search_runs([experiment_id], max_results=MOST_RUNS)
    _save_view(client, experiment_id, ALL_RUNS, "Settings and strength", _columns(runs))
    if not sweep_id:
        return
    is_a_job = f"tags.`{PARENT_TAG}` = '{sweep_id}'"
    jobs = client.search_runs([experiment_id], is_a_job, max_results=MOST_RUNS)
    view = _columns(jobs) | {"searchFilter": is_a_job, "runsHiddenMode": "SHOW_ALL"}
    # Any order but by date also keeps MLflow from folding the jobs away under their sweep.
    strength = next(iter(_strengths(jobs)), "strength/elo")
    view |= {"orderByKey": f"metrics.`{strength}`", "orderByAsc": False}
    view |= _charts(_differing_settings(jobs), strength)
    name = client.get_run(sweep_id).info.run_name
    _save_view(client, experiment_id, sweep_id, f"Sweep {name}", view)


def _save_view(client: Any, experiment_id: str, key: str, name: str, view: dict[str, Any]) -> None:
    saved = {"name": name, "createdAt": round(time.time() * 1000), "state": json.dumps(view)}
    client.set_experiment_tag(experiment_id, VIEW_TAG + key, json.dumps(saved))


def _strengths(runs: Sequence[Any]) -> list[str]:
    return [name for name in STRENGTHS if any(name in run.data.metrics for run in runs)]


def _differing_settings(runs: Sequence[Any]) -> list[str]:
    """List the settings in which the runs differ. Those that name a sweep's job come first."""
    settings = [run.data.params for run in runs if run.data.params]
    names = sorted({name for one in settings for name in one}.difference(PLACES))
    differing = [name for name in names if len({one.get(name) for one in settings}) > 1]
    differing.sort(key=lambda name: not any(f"{name}=" in run.info.run_name for run in runs))
    return differing[:MOST_SETTINGS]


def _columns(runs: Sequence[Any]) -> dict[str, Any]:
    columns = [f"metrics.`{name}`" for name in _strengths(runs)[:MOST_STRENGTHS]]
    columns += [f"params.`{name}`" for name in _differing_settings(runs)]
    widths = {column: LETTER_WIDTH * len(column) for column in columns}
    return {"selectedColumns": columns, "columnOrder": columns, "columnWidths": widths}


def _charts(settings: list[str], strength: str) -> dict[str, Any]:
    """Return a first section of charts, with a line for each run from its settings to its strength.

    MLflow adds its own sections after it.
    """
    section: dict[str, object] = {
        "uuid": "sweep",
        "name": "settings",
        "display": True,
        "isReordered": True,
    }
    section["columns"] = 1
    chart = {
        "uuid": "settings",
        "type": "PARALLEL",
        "metricSectionId": section["uuid"],
        "selectedParams": settings,
        "selectedMetrics": [strength],
        "showAllRuns": True,
    }
    return {"compareRunSections": [section], "compareRunCharts": [chart]}


def describe_run(
    client: Any, run_id: str, links: dict[str, str], text: str, image: str | None
) -> None:
    """Write a run's description: a row of links, text, and an image among its artifacts.

    The description is HTML, in which MLflow reads no Markdown. The user's own notes stay below it.
    """
    row = " | ".join(
        f'<a href="{html.escape(address)}">{html.escape(label)}</a>'
        for label, address in links.items()
    )
    lines = [row, *html.escape(text)[:LONGEST_TEXT].splitlines()]
    if image:
        lines.append(f'<img src="{html.escape(file_address(run_id, image))}">')
    before = client.get_run(run_id).data.tags.get(DESCRIPTION_TAG, "")
    notes = before.rpartition(END_OF_OURS)[2].strip()
    description = f"<div>{'<br>'.join(lines)}</div>\n\n{END_OF_OURS}\n\n{notes}".strip()
    if description != before:
        client.set_tag(run_id, DESCRIPTION_TAG, description)


def run_address(experiment_id: str, run_id: str, tab: str) -> str:
    """Return the address of a tab of a run's page, relative to MLflow's first page."""
    return f"#/experiments/{experiment_id}/runs/{run_id}/{tab}?workflowType=machine_learning"


def file_address(run_id: str, name: str) -> str:
    """Return the address that downloads an artifact, relative to MLflow's first page."""
    return f"get-artifact?path={name}&run_uuid={run_id}"
