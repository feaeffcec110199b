"""A whole search over settings, which is killed on its way."""

import csv
import json
from pathlib import Path

import pytest
import yaml
from mlflow import MlflowClient

from pocketzero.pipeline.cli import main
from support import Background, run

pytestmark = pytest.mark.faults

# Dandelions has no bot to distil and compile, so its runs are the shortest.
SEARCH = """
defaults: [{override hydra/sweeper: optuna}, _self_]
game: dandelions
iterations: 1
device: cpu
teacher: {hidden: [32]}
selfplay: {positions: 20000}
gate: {games: 64, rating_games: 2, reference_games: 2}
export: {games: 50}
run:
  dir: é, \\${a} ${game}
tracking:
  experiment: at ${now:%M%S}
hydra:
  sweeper:
    n_trials: 2
    n_jobs: 1
    finalists: 1
    params:
      learner.rate: tag(log, interval(0.005, 0.02))
      learner.batch: 64,128
"""


def test_a_search_continues_after_a_kill_and_confirms_its_best(capsys):
    Path("rates.yaml").write_text(SEARCH)
    words = ["train", "--config-name", "rates", "cores=1"]
    folder = Path("é, ${a} dandelions")
    with Background(*words) as command:
        command.until_it_says("Starting trial-002")
        command.process.kill()
    before = json.loads((folder / "sweep.json").read_text())["trials"]
    assert [bool(trial["result"]) for trial in before] == [True, False]

    done = run(*words)
    assert "trial-001 on" not in done.stderr
    rows = list(csv.DictReader((folder / "trials.csv").read_text().splitlines()))
    assert float(rows[0]["score"]) == before[0]["result"]["score"]
    for row, trial in zip(rows, before, strict=True):
        used = yaml.safe_load((folder / row["trial"] / "config.yaml").read_text())["learner"]
        assert used["rate"] == float(row["learner.rate"]) == float(trial["point"]["learner.rate"])
        assert row["games"] == "50"
    best, other = sorted(rows, key=lambda row: -float(row["score"]))
    assert (best["confirmed_games"], other["confirmed_games"]) == ("200", "")
    assert f"{best['trial']}  {float(best['confirmed_score']):.1%}" in done.stdout

    client = MlflowClient(f"sqlite:///{Path('runs/mlflow.db').absolute()}")
    (experiment,) = client.search_experiments(filter_string="name LIKE 'at %'")
    runs = {one.info.run_name: one for one in client.search_runs([experiment.experiment_id])}
    assert [one.info.status for one in runs.values()] == ["FINISHED"] * 3
    for row in rows:
        assert runs[row["trial"]].data.metrics["strength/sweep_score"] == float(row["score"])

    for change, message in (
        ("learner.batch=64,256", "began with another learner.batch"),
        ("export.games=60", "began with another export.games"),
    ):
        with pytest.raises(SystemExit):
            main([*words, change])
        assert message in capsys.readouterr().err
    parent = client.get_run(runs[folder.name].info.run_id)
    assert parent.info.status == "FINISHED"
