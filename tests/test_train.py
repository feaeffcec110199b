"""Whole runs, with real Ray, MLflow and compilers."""

import csv
import json
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

import psutil
import pytest
from filelock import FileLock
from mlflow import MlflowClient

from pocketzero.export.size import utf16_length
from support import COMMAND, TINY, run, run_json

pytestmark = pytest.mark.heavy

FOLDER = "runs/première partie=1"
SETTINGS = ["game=connect4", "teacher.hidden=[20]", "seed=3", *TINY]


def read(folder, name):
    return json.loads((folder / name).read_text())


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("é 100% home")
    done = run("train", f"run.dir={FOLDER}", "iterations=3", *SETTINGS, cwd=home)
    assert str(home / FOLDER / "bot.cpp") in done.stdout
    assert "95% interval" in done.stdout
    assert "the learner runs on cpu" in done.stderr
    assert "MLflow is behind" not in done.stderr
    assert "\x1b" not in done.stderr
    return home


def test_a_run_leaves_a_working_bot(home):
    folder = home / FOLDER
    summary = read(folder, "summary.json")
    assert (summary["teacher"]["hidden"], summary["student"]["hidden"]) == ([20], [20])
    assert utf16_length((folder / "bot.cpp").read_text()) == summary["bot"]["characters"] <= 100_000
    assert len(list((folder / "shards").iterdir())) == 24
    assert (folder / "game" / "connect4.hpp").exists()
    (result,) = run_json("match", "connect4", folder, "random", "--games", 40, "--evals", 20)
    assert result["score"] > 0.85


def test_mlflow_mirrors_the_run_and_the_ui_shows_it(home):
    client = MlflowClient(f"sqlite:///{urllib.request.pathname2url(str(home))}/runs/mlflow.db")
    (mirror,) = client.search_runs([client.get_experiment_by_name("connect4").experiment_id])
    assert mirror.info.status == "FINISHED"
    assert mirror.data.params["teacher.hidden"] == "[20]"
    history = read(home / FOLDER, "run.json")["history"]
    for name in (
        *("loss", "gate_score", "gate_score_low", "gate_score_high", "rating", "reference_score"),
        *("positions_per_second", "duplicate_games", "dead_units", "saturated_units"),
    ):
        logged = sorted(
            (m.step, m.value) for m in client.get_metric_history(mirror.info.run_id, name)
        )
        assert logged == [(step, metrics[name]) for step, metrics in enumerate(history, 1)]
    artifacts = {artifact.path for artifact in client.list_artifacts(mirror.info.run_id)}
    nets = {"teacher.safetensors", "student.safetensors"}
    assert artifacts >= {
        "config.yaml",
        "win_rate.png",
        "bot.cpp",
        "students.csv",
        "students.png",
        *nets,
    }

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with psutil.Popen([*COMMAND, "ui", "--port", str(port)], cwd=home) as server:
        try:
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            url = f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/get?run_id={mirror.info.run_id}"
            wait_for(lambda: listening(server))
            assert json.load(direct.open(url, timeout=60))["run"]["info"]["status"] == "FINISHED"
            assert listening(server) == {("127.0.0.1", port)}
        finally:
            for process in [*server.children(recursive=True), server]:
                process.kill()


def listening(parent):
    sockets = (s for p in parent.children(recursive=True) for s in p.net_connections())
    return {tuple(s.laddr) for s in sockets if s.status == "LISTEN"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("game=oware", "game=connect4, and cannot continue with game=oware"),
        ("teacher.hidden=[8]", "teacher.hidden=[20], and cannot continue"),
        ("encoder=tuples", "encoder=threats, and cannot continue"),
    ],
)
def test_a_run_cannot_become_another(home, change, message):
    assert message in run("train", f"run.dir={FOLDER}", change, cwd=home, status=2).stderr


def test_a_finished_run_stays_as_it_is_and_admits_one_trainer(home):
    before = (home / FOLDER / "run.json").read_bytes()
    assert "is finished" in run("train", f"run.dir={FOLDER}", cwd=home).stderr
    with FileLock(home / FOLDER / ".lock"):
        refusal = run("train", f"run.dir={FOLDER}", "iterations=9", cwd=home, status=2)
    assert "Another pocketzero is working" in refusal.stderr
    assert (home / FOLDER / "run.json").read_bytes() == before


def test_a_run_that_is_interrupted_and_killed_ends_with_the_same_teacher(home):
    folder = Path("again")
    words = [
        "train",
        "run.dir=again",
        "iterations=3",
        *SETTINGS,
        "tracking.uri=sqlite:////dev/null/x",
    ]
    for number, stop in ((1, signal.SIGINT), (2, signal.SIGKILL)):
        with psutil.Popen(
            [*COMMAND, *words], stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
        ) as process:
            wait_for((folder / f"shards/{8 * number:09}.parquet").exists)
            children = process.children(recursive=True)
            process.send_signal(stop)
            process.wait(20)
            wait_for(lambda: not any(map(alive, children)), 20)  # noqa: B023
            assert (
                stop == signal.SIGKILL or "To continue: pocketzero train" in process.stderr.read()
            )
    assert "MLflow is behind" in run(*words).stderr
    teachers = (path / "teacher.safetensors" for path in (folder, home / FOLDER))
    assert len({teacher.read_bytes() for teacher in teachers}) == 1


def heed_interrupts():
    """A shell's background job, as CI may be, inherits an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_smallest_limit_that_a_refusal_names_makes_a_bot(home):
    shutil.copytree(home / FOLDER, folder := Path("copy"))
    words = ["run.dir=copy", "iterations=1", "tracking.uri=sqlite:////dev/null/x"]
    refusal = run("train", *words, "export.limit=9000", status=2).stderr
    least = int(re.search(r"The smallest needs (\d+)", refusal)[1])
    run("distill", *words, f"export.limit={least - 1}", status=2)
    run("distill", *words, f"export.limit={least}")
    assert utf16_length((folder / "bot.cpp").read_text()) <= least


def test_distill_meets_a_lower_limit_and_keeps_the_better_bot(home):
    shutil.copytree(home / FOLDER, folder := Path("copy"))
    quick = [
        "run.dir=copy",
        "iterations=1",
        "export.games=100",
        "tracking.uri=sqlite:////dev/null/x",
    ]
    done = run("distill", *quick, "export.limit=45000", "student.candidates=2")
    rows = list(csv.DictReader((folder / "students.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == ["threats 20", "tuples 16 (articles)"]
    assert all(int(row["characters"]) <= 45_000 and row["name"] in done.stderr for row in rows)
    assert [row["chosen"] for row in rows].count("True") == 1
    small = (folder / "bot.cpp").read_text()
    assert utf16_length(small) <= 45_000
    assert (folder / "bots/0001/bot.cpp").read_text() == (home / FOLDER / "bot.cpp").read_text()
    shutil.rmtree(folder / "bots/0001")
    # A learning rate this high ruins the student.
    run("distill", *quick, "student.hidden=[9]", "learner.rate=10")
    assert (folder / "bot.cpp").read_text() == small
    assert read(folder, "summary.json")["bot"]["from"] == "bots/0002"
    assert (folder / "bots/0003/student.safetensors").exists()
