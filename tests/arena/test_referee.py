"""The referee as league tools call it, and programs that misbehave."""

import json
import shlex
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from pocketzero.arena.referee import referee_game
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import Rules, setup_text
from support import ARENA_GAMES, ROOT, Background, records, run, run_json, start, with_patient_clock

# It repeats a transcript's answers, and writes what it was sent to standard error.
ECHO = """
import json, sys
for count, answer in json.load(open(sys.argv[1])):
    sys.stderr.write("".join(sys.stdin.readline() for _ in range(count)))
    print(answer, flush=True)
"""


def python(script, *words):
    return (sys.executable, "-S", "-c", script, *words)


def always(move):
    return shlex.join(["sh", "-c", f"echo '[PDATA] depth = 3' >&2; exec yes {move}"])


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_programs_get_the_official_referees_input(name, monkeypatch):
    for record in records(f"{name}.transcripts")[:4]:
        monkeypatch.setattr(Rules, "deal", lambda *_, r=record: setup_text(r.get("setup")))
        sent = []
        for seat in (0, 1):
            turns = [turn for turn in record["turns"] if turn["seat"] == seat]
            inputs = [start(name, record).rules.normalise(turn["input"]) for turn in turns]
            inputs[0][:0] = record.get("init", [[], []])[seat]
            script = [
                (len(lines), turn["output"]) for lines, turn in zip(inputs, turns, strict=True)
            ]
            Path(f"{seat}.json").write_text(json.dumps(script))
            sent.append("".join(f"{line}\n" for lines in inputs for line in lines))
        commands = [python(ECHO, f"{seat}.json") for seat in (0, 1)]
        log = referee_game(with_patient_clock(find_game(name)), commands, 1)
        assert ["".join(log["errors"][seat]) for seat in "01"] == sent
        assert (log["forfeit"], len(log["moves"])) == (None, len(record["turns"]))
        assert log["scores"] == {"0": int(log["result"] == 1), "1": int(log["result"] == -1)}


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("pass", "ended without an answer"),
        ("import os; os.abort()", "ended without an answer"),
        ("print('nonsense')", "'nonsense', is illegal"),
        ("import os; os.write(1, b'\\xff\\0\\n')", "is illegal"),
        ("print(' 4')", "' 4', is illegal"),
        ("while True: print('x' * 1000, end='')", "printed a line of over"),
        ("import os\nwhile True: os.write(2, b'x' * 9999)", "no answer within 1000 ms"),
        ("import time; print(4, flush=True); time.sleep(60)", "no answer within 100 ms"),
        ("import os, time; os.fork() and exit(); os.setsid(); time.sleep(60)", "no answer within"),
    ],
)
def test_a_broken_program_forfeits_and_leaves_nothing_behind(script, reason, tmp_path):
    log = referee_game(find_game("connect4"), [("yes", "0"), python(script, str(tmp_path))], 1)
    assert log["scores"] == {"0": 1, "1": -1}
    assert log["forfeit"]["seat"] == 1
    assert reason in log["forfeit"]["reason"]
    assert len(json.dumps(log)) < 20_000
    running = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    assert not any(str(tmp_path) in words for words in running)


def test_the_command_keeps_the_league_tools_conventions():
    done = run(
        "referee", "-l", "a log", "-p2", always(1), "connect4", "-seed", -5, "-p1", always(0)
    )
    assert (done.stdout, done.stderr) == ("1\n0\nseed=-5\n", "")
    assert json.loads(Path("a log").read_text())["errors"]["1"][0] == "[PDATA] depth = 3\n"
    assert run_json("analyse", "connect4", "--positions", "a log")[0]["result"] == 1

    deals = []
    for seed in (
        ["-d", f"seed={-(2**63)}"],
        ["-seed", -(2**63)],
        ["-d", "league=3", "-d", "seed=7"],
        ["-d", "seed=7", "-s", "-d"],  # As cg-brutaltester replays a failed game.
    ):
        done = run("referee", "onitama", "-p1", "./missing", "-p2", "true", "-l", "log", *seed)
        assert (done.stdout.split()[:2], done.stderr) == (["-1", "1"], "")
        deals.append(json.loads(Path("log").read_text())["setup"])
    assert deals[0] == deals[1] != deals[2] == deals[3]
    run("referee", "oware", "-p1", "true", "-p2", "true", "-seed", 2**63, status=2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_match_that_is_stopped_takes_its_programs_along(number):
    with Background("match", "connect4", "cmd:sleep 99", "random", "--ms", 1500) as match:
        match.actor("sleep")
        match.process.send_signal(number)
        assert match.process.wait() == 130


def test_the_referee_loads_no_slow_library():
    words = ["referee", "oware", "-p1", "true", "-p2", "true"]
    loaded = run(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.split()
    assert "psutil" in loaded
    assert not {"numpy", "pyarrow", "rich"} & set(loaded)


def test_a_psyleague_league_ranks_its_bots():
    """The broken one names a column that is not there."""
    shutil.copy(ROOT / "examples/league/play_game.py", ".")
    for name, column in (("sound", 0), ("broken", 9)):
        Path(name).write_text(f"#!/bin/sh\n{always(column)}\n")
        Path(name).chmod(0o755)
    run("config", command=["psyleague"])
    settings = {
        "cmd_bot_setup": "cp %SRC% %DIR%/%NAME%",
        "cmd_play_game": "python play_game.py connect4 %DIR%/%P1% %DIR%/%P2%",
    }
    lines = Path("psyleague.cfg").read_text().splitlines()
    lines = [line for line in lines if not line.startswith(tuple(settings))]
    Path("psyleague.cfg").write_text(
        "\n".join(lines + [f'{k} = "{v}"' for k, v in settings.items()])
    )
    Path("bots").mkdir()
    for name in ("broken", "sound"):
        run("bot", "add", name, command=["psyleague"])
    run("run", "--games", 4, "--silent", command=["psyleague"])
    games = [json.loads(line) for line in Path("psyleague.games").read_text().splitlines()]
    assert len(games) >= 4
    for game in games:
        broken = game["players"].index("broken")
        assert game["ranks"][broken] == game["errors"][broken] == 1
        assert game["player_data"][broken] == {"depth": 3}
    table = run("show", command=["psyleague"]).stdout
    assert table.index("sound") < table.index("broken")
