"""Whole runs, with real Ray, MLflow and compilers."""

import csv
import json
import re
import shutil
import time
import urllib.request
from dataclasses import replace
from pathlib import Path
from random import Random

import psutil
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from mlflow import MlflowClient

from pocketzero.arena.nets import net_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules
from pocketzero.export.size import utf16_length
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile
from pocketzero.storage.tensors import decode_tensors, encode_tensors
from support import (
    COMMAND,
    CONNECT4_SETTINGS,
    QUIET,
    Background,
    free_port,
    needs,
    run,
    run_json,
    wait_for,
)
from support import CONNECT4_RUN as FOLDER

pytestmark = pytest.mark.xdist_group("train")


def read(folder, name):
    return json.loads((folder / name).read_text())


@pytest.fixture
def home(connect4_home):
    return connect4_home


def test_a_run_leaves_a_working_bot(home):
    folder = home / FOLDER
    summary = read(folder, "summary.json")
    assert (summary["teacher"]["hidden"], summary["student"]["hidden"]) == ([20], [20])
    assert utf16_length((folder / "bot.cpp").read_text()) == summary["bot"]["characters"] <= 100_000
    assert len(list((folder / "shards").iterdir())) == 24
    assert (folder / "game" / "connect4.hpp").exists()
    report = (folder / "report.html").read_text()
    assert "3 iterations and" in report
    assert f"The bot is {folder / 'bot.cpp'}" in report
    assert f"{summary['bot']['characters']:,} of 100,000" in report
    assert report.count("<svg") == 6


@pytest.mark.parametrize("net", ["teacher.safetensors", "student.safetensors"])
def test_a_run_has_learned_to_beat_its_first_net(home, net):
    """Against `random`, the search alone wins with any net."""
    players = home / FOLDER / net, home / FOLDER / "nets/000000.safetensors"
    (result,) = run_json("match", "connect4", *players, "--games", 400, "--evals", 20)
    assert result["score_low"] > 0.65


def test_each_iteration_is_played_by_the_net_of_the_one_before(home):
    folder = Folder.local(home / FOLDER)
    assert all(metrics["promoted"] for metrics in read(home / FOLDER, "run.json")["history"][:2])
    for number, name in enumerate(folder.names("shards")):
        net = NetFile.read(folder, f"nets/{number // 8:06}.safetensors")
        games = pq.read_table(folder.at(name))
        assert set(games["net"].to_pylist()) == {net.id}
    # The last shard's first value is that net's own, and not only its label.
    player = net_player(find_game("connect4"), net, "", correction=0, blend=0)
    thought = player.seat().think(load_rules(player.game).position(), Limit(evals=70))
    assert games["values"][0][0].as_py() == thought.value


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
        "report.html",
        "win_rate.png",
        "bot.cpp",
        "students.csv",
        "students.png",
        *nets,
    }

    port = free_port()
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
    sockets = (s for p in [parent, *parent.children(recursive=True)] for s in p.net_connections())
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
    shorter = run("train", f"run.dir={FOLDER}", "minutes=0.1", cwd=home).stderr
    assert "is finished. To train on, give minutes=" in shorter
    with FileLock(home / FOLDER / ".lock"):
        refusal = run("train", f"run.dir={FOLDER}", "iterations=9", cwd=home, status=2)
    assert "Another pocketzero is working" in refusal.stderr
    assert (home / FOLDER / "run.json").read_bytes() == before


@pytest.mark.faults
def test_a_run_that_is_killed_at_any_moment_ends_with_the_same_teacher(home):
    """Each moment is a random time after something that the run says or writes."""
    folder, random = Path("again"), Random(1)
    uri = f"sqlite:///{urllib.request.pathname2url(str(home))}/runs/mlflow.db"
    words = ["train", "run.dir=again", "iterations=3", *CONNECT4_SETTINGS, f"tracking.uri={uri}"]
    words += ["tracking.experiment=again", "student.hidden=[16]"]
    words += ["export.ms=1"]  # The closing match must last long enough to be killed.
    files = ["shards/000000002.parquet", "nets/000001.safetensors", "shards/000000009.parquet"]
    files += ["checkpoints/000002.safetensors", "shards/000000017.parquet"]
    moments = [("", 1.0)] * 3 + [("Starting", 2.5)] * 3 + [("Training", 1.0)]
    moments += [(name, 0.02) for name in files] + [("Distilling", 2.0)] * 4
    moments += [
        ("Playing the candidates", 0.3),
        ("Verifying", 1.0),
        ("Verifying", 1.0),
        ("Playing mcts", 0),
    ]
    assert len(moments) == 20
    published = {}
    for sign, spread in moments:
        with Background(*words) as command:
            command.until((folder / sign).exists) if sign in files else command.until_it_says(sign)
            time.sleep(random.uniform(0, spread))
            assert command.process.poll() is None
        for path in folder.glob("shards/*.parquet"):
            assert published.setdefault(path, path.stat().st_mtime_ns) == path.stat().st_mtime_ns
    run(*words)
    assert set(published) <= set(folder.glob("shards/*.parquet"))
    teachers = [
        NetFile.read(Folder.local(p), "teacher.safetensors") for p in (folder, home / FOLDER)
    ]
    # Only the commands that they record may differ.
    assert len({replace(teacher, trainings=()).encode() for teacher in teachers}) == 1
    histories = [read(path, "run.json")["history"] for path in (folder, home / FOLDER)]
    for key in ("positions", "window", "loss", "rating"):
        assert len({tuple(metrics[key] for metrics in history) for history in histories}) == 1
    client = MlflowClient(uri)
    (mirror,) = client.search_runs([client.get_experiment_by_name("again").experiment_id])
    assert [m.step for m in client.get_metric_history(mirror.info.run_id, "loss")] == [1, 2, 3]
    assert mirror.info.status == "FINISHED"


@pytest.mark.faults
def test_weights_that_are_no_numbers_stop_the_run_and_leave_its_teacher(home):
    shutil.copytree(home / FOLDER, folder := Path("copy"))
    path = folder / "checkpoints/000003.safetensors"
    header, tensors = decode_tensors(path.read_bytes(), "checkpoint", "")
    tensors["value.input_weight.exp_avg"][7] = float("nan")
    path.write_bytes(encode_tensors(header, tensors))
    done = run("train", "run.dir=copy", "iterations=4", *QUIET, status=2)
    assert "no longer a number" in done.stderr.splitlines()[-1]
    assert "It goes back to the end of iteration 3" in done.stderr
    for name in ("teacher.safetensors", "bot.cpp"):
        assert (folder / name).read_bytes() == (home / FOLDER / name).read_bytes()


@pytest.mark.faults
def test_a_full_disk_stops_the_run_and_harms_nothing(home):
    needs("unshare")
    script = """
        mount -t tmpfs -o size=$(($(du -sk "$0" | cut -f1) + 1500))k none disk &&
        cp -r "$0" disk/run &&
        { "$@"; status=$?; cp -r disk/run after; exit $status; }"""
    Path("disk").mkdir()
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, home / FOLDER, *COMMAND]
    done = run("train", "run.dir=disk/run", "iterations=9", *QUIET, command=small, status=2)
    assert re.search(r"No space left on device: .*disk/run/", done.stderr)
    for name in ("teacher.safetensors", "bot.cpp", "checkpoints/000003.safetensors"):
        assert Path("after", name).read_bytes() == (home / FOLDER / name).read_bytes()
    assert len(read(Path("after"), "run.json")["history"]) == 3
    assert not list(Path("after").rglob("*.partial"))


@pytest.mark.faults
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
        "tracking.uri=sqlite:////dev/null/x",
    ]
    rival = ["export.games=2", f"reference={home / FOLDER / 'bot.cpp'}"]
    done = run("distill", *quick, *rival, "export.limit=45000", "student.candidates=2")
    closing = read(folder, "summary.json")["strength"]
    assert closing["ms"] == 85
    assert min(closing["a_ms"], closing["b_ms"]) > 20  # Both had the arena's time.
    rows = list(csv.DictReader((folder / "students.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == ["threats 20", "tuples 16 (articles)"]
    assert all(int(row["characters"]) <= 45_000 and row["name"] in done.stderr for row in rows)
    assert [row["chosen"] for row in rows].count("True") == 1
    small, entry = (folder / "bot.cpp").read_text(), read(folder, "bot.json")["from"]
    assert utf16_length(small) <= 45_000
    assert (folder / "bots/0001/bot.cpp").read_text() == (home / FOLDER / "bot.cpp").read_text()
    shutil.rmtree(folder / "bots/0001")
    # A learning rate this high ruins the student.
    run("distill", *quick, "export.games=100", "student.hidden=[9]", "learner.rate=10")
    assert (folder / "bot.cpp").read_text() == small
    assert read(folder, "summary.json")["bot"]["from"] == entry
    assert max(folder.glob("bots/*/student.safetensors")).parent != folder / entry
