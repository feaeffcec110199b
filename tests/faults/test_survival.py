"""A run outlives its terminal, its pipe and its Ray, ends on time, and never fakes a bot."""

import json
import os
import pty
import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from pocketzero.pipeline.cli.new_game import new_game
from support import COMMAND, QUIET, WAITS, Background, alive, needs, run, run_state

pytestmark = pytest.mark.faults

OWARE = ["game=oware", "teacher.hidden=[16]", "run.dir=run", *QUIET]


@WAITS
def test_a_timed_run_ends_on_time_with_a_bot_whatever_hangs_or_dies():
    with Background("train", *OWARE, "minutes=3.6", "cores=1") as command:
        began = time.monotonic()
        command.until(lambda: run_state()["best"])
        worker = command.actor("Worker.play_shard")
        assert worker.nice() <= command.process.nice() + 3
        command.until_another_iteration()
        worker.suspend()
        command.until_it_says("A worker hangs")
        command.until_another_iteration()

        command.actor("raylet/raylet").kill()
        command.until_it_says("It starts again")
        command.until_another_iteration()

        before = len(run_state()["history"])
        family = [command.process, *command.process.children(recursive=True)]
        for process in family:
            process.suspend()
        time.sleep(paused := 15)
        for process in filter(alive, family):
            process.resume()
        command.until_another_iteration()
        assert max(metrics["seconds"] for metrics in run_state()["history"][before:]) < paused

        command.until(lambda: run_state()["history"][-1]["run_seconds"] > 130)
        for process in command.process.children(recursive=True):
            process.suspend()
        assert command.process.wait(200) == 0
        elapsed = time.monotonic() - began
    used = json.loads(Path("run/clock.json").read_text())["seconds"]
    assert "The time is up" in command.output
    assert used < 216 + 45  # Beside other tests, compiling and verifying take that much longer.
    assert elapsed - used == pytest.approx(paused, abs=8)
    assert Path("run/bot.cpp").exists()
    assert "state dump" not in command.output.lower()
    nets = {pq.read_table(path)["net"][0].as_py() for path in Path("run/shards").glob("*.parquet")}
    assert len(nets) > len(run_state()["history"]) + 1  # Not only an iteration's last net plays.


def test_a_run_outlives_its_terminal_and_keeps_a_log():
    needs("setsid")
    ours, theirs = pty.openpty()
    words = ["setsid", "--ctty", "--wait", *COMMAND, "train", *OWARE, "iterations=2"]
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        seen = b""
        while b"Training" not in seen:
            seen += os.read(ours, 4096)
        os.close(ours)
        assert process.wait(300) == 0
    log = Path("run/train.log").read_text()
    assert len(re.findall("pos/s", log)) == 2
    assert "The bot is" in log
    assert "\x1b" not in log


def test_a_run_on_one_core_and_into_a_closed_pipe_makes_no_bot_of_an_untrained_net():
    core = max(os.sched_getaffinity(0))
    words = ["train", *OWARE, "cores=null", "iterations=1", "learner.rate=1e-9"]
    with subprocess.Popen(
        [*COMMAND, *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(300) == 2
    log = Path("run/train.log").read_text()
    assert "Self-play has 1 core," in log
    assert re.search("has beaten the untrained one .* give iterations=2", log)
    assert len(run_state()["history"]) == 1
    assert not list(Path("run").glob("[bts][oet]*.[cs]*"))  # No bot, teacher or student.
    for words in (["distill", "run.dir=run"], ["export", "oware", "--player", "run"]):
        assert "no trained" in run(*words, status=2).stderr


def test_a_game_that_hangs_is_named_and_the_run_keeps_a_bot_even_if_distilling_dies():
    new_game("mine")
    stall = f'if (in_ray && ply == 9) while (!access("{Path("stall").absolute()}", F_OK)) sleep(1);'
    header = Path("mine.hpp").read_text().replace("++ply;", f"{stall} ++ply;")
    setup = '#include <unistd.h>\nconst bool in_ray = getenv("RAY_JOB_ID");\nconstexpr int width'
    Path("mine.hpp").write_text(header.replace("constexpr int width", setup))
    words = ["game=mine.hpp", "teacher.hidden=[16]", "student.hidden=[8]", "run.dir=run"]
    with Background("train", *words, "minutes=4", *QUIET, "cores=1") as command:
        command.until(lambda: run_state()["best"])
        Path("stall").touch()
        command.until_it_says("Distilling")
        for child in command.process.children():
            child.kill()
        assert command.process.wait(200) == 2
    assert re.search(r'mine hangs.*\n\{"moves"', command.output)
    assert "The teacher becomes a bot as it is" in command.output
    assert command.output.splitlines()[-1].startswith("The best bot so far is")
    assert (
        Path("run/student.safetensors").read_bytes() == Path("run/teacher.safetensors").read_bytes()
    )


def test_no_password_is_shown_or_stored():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://me:open/sesame@127.0.0.1:{silent.getsockname()[1]}"
        with Background("train", *OWARE, "minutes=5", f"tracking.uri={uri}") as command:
            command.until_it_says("MLflow is behind")
            command.process.send_signal(signal.SIGTERM)
            assert command.process.wait(15) == 130
    assert "tracking.uri=http://***@127.0.0.1" in command.output
    for path in filter(Path.is_file, Path().rglob("*")):
        assert not re.search(b"sesame|open['/]", path.read_bytes()), path
