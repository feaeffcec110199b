"""Timed runs and sweeps, while their processes die."""

import csv
import re
import signal
import sys
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from mlflow import MlflowClient

from pocketzero.pipeline.bench.cluster import NAMES
from support import QUIET, TESTS, TINY, WAITS, Background, run, run_json, run_state

OWARE = ["game=oware", "teacher.hidden=[16]"]


@pytest.mark.faults
@WAITS
def test_a_timed_run_outlives_its_worker_its_learner_and_a_truncated_shard():
    words = ["train", *OWARE, "run.dir=run", "minutes=6", *QUIET]  # It is stopped long before.

    with Background(*words, "export.every_minutes=0.3") as command:
        command.until_another_iteration()
        command.actor("Worker.play_shard").kill()
        command.until_it_says("A worker died")
        command.actor("LearnerActor").kill()
        for worker in command.actors("ray::Worker"):  # As when their node is lost.
            worker.kill()
        command.until_it_says("The learner died")
        command.until_another_iteration()
        command.until_it_says("bot.cpp is up to date")
        run("distill", "run.dir=run", "minutes=0.1")
        assert command.process.poll() is None
    state = run_state()
    shards = sorted(Path("run/shards").glob("*.parquet"))
    sizes = [pc.count(pc.list_flatten(pq.read_table(path)["values"])).as_py() for path in shards]
    (broken := shards[state["shards"] - 1]).write_bytes(broken.read_bytes()[:1000])

    with Background(*words, "minutes=8", "export.every_minutes=50") as command:
        command.until_it_says(f"{broken.name} is damaged")
        command.until_another_iteration()
        command.process.send_signal(signal.SIGINT)
        assert command.process.wait(10) == 130
        assert "To continue: pocketzero train" in command.output
    state = run_state()
    later = sorted(Path("run/shards").glob("*.parquet"))[len(shards) :]
    sizes += [pc.count(pc.list_flatten(pq.read_table(path)["values"])).as_py() for path in later]
    assert sum(metrics["positions"] for metrics in state["history"]) == sum(
        sizes[: state["shards"]]
    )
    assert len({path.read_bytes()[:2000] for path in [*shards, *later]}) == len(sizes)
    assert max(metrics["workers_occupied"] for metrics in state["history"]) > 0.8
    assert all(m["workers_busy"] <= m["workers_occupied"] for m in state["history"])


@pytest.mark.faults
def test_a_crash_that_repeats_ends_the_run_with_its_seed_and_moves():
    """The game crashes in Ray's processes only, so that the check before a run passes."""
    crash = 'if (getenv("RAY_JOB_ID") && heaps[0] + heaps[1] + heaps[2] == 2) abort();'
    source = (TESTS / "games/heaps.hpp").read_text()
    Path("heaps.hpp").write_text(re.sub(r"void play\(.*\{", lambda m: m[0] + crash, source))
    Path("heaps.yaml").write_text((TESTS / "games/heaps.yaml").read_text())
    done = run("train", "game=./heaps.hpp", "iterations=1", *QUIET, status=2)
    assert re.search(r"heaps crashed twice in the self-play with seed \d+ \(SIGABRT\)", done.stderr)
    Path("crash.jsonl").write_text(re.search(r"^\{.*\}$", done.stderr, re.MULTILINE)[0])
    words = ["perft", "./heaps.hpp", "--depth", 6, "--positions", "crash.jsonl"]
    run(*words)
    run(*words, env={"RAY_JOB_ID": "1"}, status=-signal.SIGABRT)


@pytest.mark.faults
def test_the_benchmarks_that_go_through_ray():
    script = (
        "from pocketzero.engine.bench import timing; "
        "from pocketzero.pipeline import cli; from pocketzero.pipeline.bench import cluster;"
        "timing.REPEATS = cluster.SHARDS = 1; cluster.INTAKE_SECONDS = 0.1; cli.main()"
    )
    rows = run_json("bench", "oware", "--only", *NAMES, command=[sys.executable, "-c", script])
    assert [row["name"] for row in rows if row["ratio"] > 0] == list(NAMES)


def test_a_sweep_outlives_a_failure_and_an_interruption_and_rates_its_bots():
    words = ["train", *OWARE, "seed=1,2", "-m", "export.limit=100000,9", "iterations=2", *TINY]
    words += ["cores=1", "run.dir=my sweep", "export.games=40", "tournament.earlier=[50]"]
    names = [f"export.limit=100000,seed={seed}" for seed in (1, 2)]
    with Background(*words) as command:
        command.until(lambda: all(Path("my sweep", name, "shards").exists() for name in names))
        assert "has finished" not in command.output
        command.process.send_signal(signal.SIGINT)
        assert command.process.wait(10) == 130
    done = run(*words, status=2)
    assert "2 of 4 jobs failed: export.limit=9,seed=" in done.stderr
    assert "No bot fits export.limit=9" in done.stderr
    rows = list(csv.DictReader(Path("my sweep/ratings.csv").read_text().splitlines()))
    assert sorted((row["job"], row["percent"]) for row in rows) == [
        (name, percent) for name in names for percent in ("100", "50")
    ]
    assert Path("my sweep/ratings.png").exists()
    assert all(
        int(r["elo_low"]) < int(r["elo"]) < int(r["elo_high"]) and r["job"] in done.stdout
        for r in rows
    )
    client = MlflowClient(f"sqlite:///{Path('runs/mlflow.db').absolute()}")
    runs = client.search_runs([client.get_experiment_by_name("oware").experiment_id])
    (parent,) = (one.info.run_id for one in runs if one.info.run_name == "my sweep")
    children = [one for one in runs if one.data.tags.get("mlflow.parentRunId") == parent]
    assert sorted(one.info.run_name for one in children) == names
    assert len(runs) == 3
