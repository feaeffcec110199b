import json
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pocketzero import UserError
from pocketzero.arena.lookup import MODELS, absolute_player, find_net_player
from pocketzero.conf.compose import configure, merge
from pocketzero.engine.bench import timing
from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.bench import measurements as bench
from pocketzero.pipeline.cli import main
from pocketzero.pipeline.reporting.mlflow_store import database, describe_failure, tracking_uri
from support import ARENA_GAMES, DATA, GAMES, random_player, run


@pytest.fixture
def call(capsys):
    def call(*words):
        main([*map(str, words), "--json"])
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return call


def test_games_perft_and_inputs(call):
    assert [game["game"] for game in call("games")] == GAMES
    assert call("perft", "Connect4", "--depth", 3) == [{"leaves": [9, 90, 810]}]
    (start,) = call("inputs", "oware", "one_hot")
    assert start == {"size": 364, "active": [*range(4, 312, 26), 312, 338]}


def test_analyse(call):
    (win,) = call("analyse", "connect4", "--moves", *"303038")
    assert (win["result"], win["move"], win["value"], win["proven"]) == (None, "3", 1, True)
    (over,) = call("analyse", "connect4", "--moves", *"3030383")
    assert (over["result"], over["move"], over["value"], over["proven"]) == (1, None, -1, True)
    (early,) = call("analyse", "connect4", "--moves", "4", "steal", "--evals", 1000)
    assert early["evals"] >= 1000
    assert not early["proven"]
    (shared,) = call("analyse", "connect4", "--evals", 100_000, "--threads", 2)
    assert shared["evals"] >= 100_000
    solved = DATA / "connect4.solved.jsonl.gz"
    assert len(call("analyse", "connect4", "--positions", solved, "--evals", 10)) == 200


@pytest.mark.parametrize("game", ARENA_GAMES)
def test_the_shipped_nets_play_well(call, game):
    """In a game with many moves, 100 evaluations are one expansion, and no match for mcts."""
    for player in ("teacher", "student"):
        rival = "mcts"
        if game in ("yavalath", "paper_soccer"):
            net = find_net_player(find_game(game), player)
            untrained = random_player(net.game, net.net.encoder.name, net.hidden)
            Path(rival := "untrained.safetensors").write_bytes(untrained.net.encode())
        (result,) = call("match", game, player, rival, "--games", 40, "--evals", 100)
        assert result["games"] == result["wins"] + result["draws"] + result["losses"] == 40
        assert 0 < result["elo_low"] < result["elo"] <= result["elo_high"]
        assert result["distinct_games"] == 40


def test_a_setup_is_read_in_any_order(call):
    setup = '{"seat0": [12, 6], "seat1": [8, 11], "centre": 7}'
    assert call("perft", "onitama", "--depth", 2, "--setup", setup) == [{"leaves": [9, 108]}]


def test_bench(call, monkeypatch):
    monkeypatch.setattr(timing, "REPEATS", 1)
    monkeypatch.setattr(bench, "POSITIONS", 2)
    rival = shlex.join([sys.executable, "-c", "print(len(open(0).readlines()), 0.5)"])
    names = [name for name in bench.NAMES if name not in bench.cluster_bench.NAMES]
    rows = {row["name"]: row for row in call("bench", "oware", "--rival", rival, "--only", *names)}
    assert set(rows) == {name for name in names if "learner" not in name}
    assert rows["search"]["baseline"] == 4
    for name, row in rows.items():
        assert row["value"] > 0
        if "_vs_" in name:
            assert row["ratio"] == pytest.approx(row["value"] / row["baseline"])


def test_a_positions_file_as_windows_saves_it(call):
    Path("clean").write_text('{"moves": ["4"]}\n{"moves": ["4", "STEAL"], "other": 1}\n')
    Path("messy").write_bytes(b'\xef\xbb\xbf{"moves": [4]}\r\n\r\n{"moves": ["4", "steal"]}')
    clean, messy = (
        call("inputs", "connect4", "tuples", "--positions", f) for f in ("clean", "messy")
    )
    assert clean == messy
    assert clean[0] != clean[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train game=chess", "no game 'chess'. Choose from: connect4, "),
        ("train minutes=1", "game=NAME. Choose from: connect4, "),
        ("train game=oware minuts=1", "Did you mean minutes?"),
        ("train game=oware +typo=1", "no setting 'typo'"),
        ("train game=oware gate.game=1", "Choose from: gate.games, gate.evals"),
        ("train oware", "Write KEY=VALUE"),
        ("distill runs/mine", "such as run.dir=runs/mine"),
        ("train --game oware", "does not take '--game'. It takes settings such as game=oware"),
        ("train GAME=oware", "Did you mean game?"),
        ("analyse connect-4", "Did you mean connect4?"),
        ("train game=oware minutes=soon", "minutes needs a number from"),
        ("train game=oware minutes=-1", "minutes needs a number from"),
        ("train game=oware minutes=nan", "minutes needs a number from"),
        ("train game=oware seed=1,2", "seed needs a whole number"),
        ("train -m game=oware seed=1", "-m needs a setting with several values"),
        ("train game=oware seed=1,x -m", "seed needs a whole number"),
        ("train game=oware run.dir=gs://a/b", "a local path or an s3:// address"),
        ("train game=oware recipe=articles", "needs the key `articles`"),
        ("train game=oware minutes=1 iterations=1", "not both"),
        ("train -m game=oware seed=1,2 tournament.earlier=[100]", "from 1 to 99"),
        ("distill experiment=oware_inputs", "is a whole sweep"),
        ("train experiment=chess", "no experiment 'chess'. Choose from: connect4_inputs"),
        ("train game=oware device=tpu", "one of auto, cpu, cuda"),
        ("train game=oware encoder=tuples", "no input set 'tuples'. Choose from: one_hot"),
        ("train game=oware teacher.hidden=[8,8,8]", "one or two widths"),
        ("train game=oware teacher.hidden=16", "a list of whole numbers"),
        ("train game=oware reference=nobody", "no player 'nobody'. Choose from: random, mcts"),
        ("train game=oware reference=cmd:false", "cannot play oware. It ended without an answer"),
        ("train game=oware export.limit=5000", "The smallest needs"),
        ("train game=oware run.dir=.", "is not empty, and holds no run"),
        ("train game=oware student.encoder=x", "no input set 'x'"),
        ("train game=oware from=nowhere", "from=nowhere is not a run folder, a net file"),
        (f"train game=connect4 from={MODELS}/oware/student.safetensors", "is for the game oware"),
        ("train game=oware from=bad.jsonl", "bad.jsonl, line 2: Move 1, '9'"),
        ("export oware --player bad.jsonl -o a.cpp", "Choose from: teacher, student, a run folder"),
        (
            "train game=oware reference=cmd:ws://***@host",
            "A run stores no password. Give reference=",
        ),
        ("export oware -o bot.rs", "A bot is C++"),
        ("train game=oware run.dir=http://me:sesame@host", "not 'http://***@host'"),
        ("train game=oware method=q", "Q-learning needs `actions` and `action` in oware.hpp"),
        ("train game=oware method=luck", "method needs one of search, q"),
        ("match oware perfect random", "no perfect player for oware"),
        ("export dandelions", "There is no arena for dandelions"),
        ("bench --only speed", "no measurement 'speed'. Choose from: nodes"),
        ("export oware --player student:threads=2 -o new.cpp", "cannot have threads"),
        ("new-game oware", "is a built-in game"),
        ("new-game a/b", "cannot name a game"),
        ("perft onitama --depth 1 --positions bad.jsonl", "line 1: onitama needs a setup. One is"),
        ("perft onitama --depth 1 --setup 12345", "has no setup '12345'"),
        ("perft oware --depth 1 --setup x", "It takes none"),
        ("distill run.dir=nowhere", "holds no trained teacher"),
        ("analyse connect4 --moves 4 4 STEAL", "Move 3, 'STEAL', is illegal. Legal moves: "),
        ("analyse connect4 --moves 3 0 3 0 3 0 3 0", "The game is over"),
        ("analyse connect4 --positions bad.jsonl", "bad.jsonl, line 2: Move 1, '9'"),
        ("analyse connect4 --positions short.safetensors", "short.safetensors"),
        ("analyse connect4 --positions missing", "No such file"),
        ("analyse oware --player short.safetensors", "short.safetensors is damaged"),
        (f"analyse connect4 --player {MODELS}/oware", "is for the game oware, not connect4"),
        ("analyse oware --player student:x=1", "Choose from: c, mean, trust"),
        ("analyse oware --player student:mean=2", "mean is 2.0. Use a number from 0 to 1"),
        ("match oware mcts cmd:no-such-program", "names no program"),
        ("match oware mcts random --games 0", "needs a whole number from 1"),
        ("export oware --player mcts", "has no net"),
        ("export oware", "pocketzero did not make bot.cpp, so it stays"),
        ("match oware bad.jsonl mcts", "bad.jsonl is no kind of player"),
        ("match oware ~nobody-at-all/run mcts", "There is no player"),
        ("bench oware --only learner_vs_embeddingbag", "None of these measurements applies"),
        ("ui", "There is no"),
    ],
)
def test_a_mistake_is_named_before_any_work(line, message, capsys):
    Path("bad.jsonl").write_text('{"moves": []}\n{"moves": ["9"]}\n')
    Path("bot.cpp").write_text("int main() {}")
    Path("short.safetensors").write_bytes((MODELS / "oware/student.safetensors").read_bytes()[:-9])
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    output = capsys.readouterr()
    assert (stop.value.code, output.out) == (2, "")
    assert message in output.err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"PATH": "/nowhere", "CXX": ""}, "No C++ compiler was found. Install g++"),
        ({"CXX": "missing++"}, "'missing++', which is missing"),
        ({"CXX": "false"}, "cannot compile C++20"),
    ],
)
def test_a_missing_compiler_is_named(env, message):
    assert message in run("train", "game=oware", "device=cpu", env=env, status=2).stderr


@settings(max_examples=25)
@example("\\${")
@given(st.text("aé =,'\"\\${}[]:/.*", min_size=1))
def test_any_folder_name_is_taken_as_it_is(name):
    assert configure([f"run.dir=runs/{name}"]).run.dir == f"runs/{name}"


def test_a_program_and_a_database_are_found_from_any_folder(tmp_path):
    assert absolute_player("cmd:./old 'a b'") == f"cmd:{shlex.join([f'{tmp_path}/old', 'a b'])}"
    assert absolute_player("cmd:python3 old.py") == "cmd:python3 old.py"
    assert database(tracking_uri("my runs/é.db")) == tmp_path / "my runs" / "é.db"


def test_a_failure_of_mlflow_shows_no_password():
    said = describe_failure(
        OSError("To https://me:p@ss@host/api and sql://host/db?password=ss"), None
    )
    assert said.endswith("OSError: To https://host/api and sql://host/db")


def test_newer_settings_replace_older_ones():
    older = ["game=oware", "minutes=5", "seed=1"]
    assert merge(older, ["seed=2", "iterations=3"]) == ["game=oware", "iterations=3", "seed=2"]
    with pytest.raises(UserError):
        configure(["seed=null"])
