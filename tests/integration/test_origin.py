"""Runs on a user's game, and runs that start from another."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.plan.origin import find_origin
from pocketzero.pipeline.plan.provenance import present_commit
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile, Training
from support import QUIET, run, run_json

pytestmark = pytest.mark.xdist_group("origin")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A new game with a run. Its header takes names that a contest player might."""
    home = tmp_path_factory.mktemp("mon jeu é")
    assert "In scope" in run("new-game", "mine", cwd=home).stdout
    with (home / "mine.hpp").open("a") as header:
        header.write(
            "using namespace std;\nenum Player { me };\nstruct Net {}; struct Checker {};\n"
            "#define FIRST 0\nint head, image;\n"
        )
    run("train", "game=mine.hpp", "iterations=2", *QUIET, "book.share=0.05", cwd=home)
    return home


def teacher_of(folder):
    return NetFile.read(Folder.local(folder), "teacher.safetensors")


def test_a_new_game_trains_to_a_bot(home):
    game, folder = home / "mine.hpp", home / "runs/mine"
    (result,) = run_json("match", game, folder / "bot.cpp", "random", "--games", 10, "--ms", 1)
    assert (result["score"], result["a_forfeits"]) == (1, 0)
    assert "is finished" in run("train", f"run.dir={folder}").stderr


def test_a_runs_nets_record_its_command_and_hand_it_on(home):
    folder = Folder.local(home / "runs/mine")
    (training,) = teacher_of(folder.path).trainings
    assert {"game=mine.hpp", "iterations=2"} <= set(training.command.split())
    assert training.commit == present_commit()
    assert NetFile.read(folder, "student.safetensors").trainings == (training,)
    origin = find_origin(find_game(str(home / "mine.hpp")), folder.path, Folder.local("new"))
    assert origin.teacher.net.trainings == (training,)


def test_an_edit_to_the_protocol_reaches_the_bot_whichever_net_is_kept(home):
    shutil.copytree(home, "copy")
    header = Path("copy/mine.hpp")
    header.write_text(header.read_text().replace('"none"', '"NOTHING"'))
    ruined = ["student.hidden=[1]", "learner.rate=10", "export.games=200", "export.ms=1"]
    run("train", f"game={header}", "run.dir=copy/runs/mine", *ruined)
    student = "runs/mine/student.safetensors"
    assert Path("copy", student).read_bytes() == (home / student).read_bytes()
    assert '"NOTHING"' in Path("copy/runs/mine/bot.cpp").read_text()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_edit_is_refused_by_name_and_a_new_run_keeps_the_games(home):
    shutil.copytree(home, "copy")
    header, old = Path("copy/mine.hpp"), Path("copy/runs/mine")
    source, before = header.read_text(), contents(old)
    again = ["train", f"game={header}", f"run.dir={old}", "iterations=3"]
    anew = ["train", f"game={header}", f"from={old}", "iterations=1", *QUIET]

    header.write_text(source.replace(">= 3;", ">= 4;"))
    for words in (again, anew, ["analyse", header, "--player", old]):
        assert "The rules of mine changed" in run(*words, status=2).stderr

    header.write_text(source.replace("? cell : cells + cell", "? cells + cell : cell"))
    assert "The input set stones changed" in run(*again, status=2).stderr
    assert "from its games alone" in run(*anew).stderr
    assert contents(old) == before
    inherited = [path.read_bytes() for path in sorted(Path("runs/mine/shards").iterdir())]
    assert inherited[:16] == [path.read_bytes() for path in sorted((old / "shards").iterdir())]
    (result,) = run_json(
        "match", header, "runs/mine/nets/000000.safetensors", "random", "--evals", 1
    )
    assert result["score"] > 0.9


def test_a_run_starts_from_a_net_file_with_other_inputs_for_teacher_and_student():
    """With one evaluation a move, only a net that learned from the origin wins."""
    shape = ["encoder=scalars", "teacher.hidden=[32]", "student.encoder=one_hot"]
    run("train", "game=oware", "from=student", "iterations=1", *shape, *QUIET)
    summary = json.loads(Path("runs/oware/summary.json").read_text())
    assert (summary["teacher"]["encoder"], summary["student"]["encoder"]) == ("scalars", "one_hot")
    (result,) = run_json(
        "match", "oware", "runs/oware/nets/000000.safetensors", "random", "--evals", 1
    )
    assert result["score"] > 0.9
    assert (
        "Name a run.dir outside it"
        in run("train", "from=runs/oware", "run.dir=runs/oware/x", status=2).stderr
    )
    assert "from= starts a new run" in run("train", "from=runs/oware", status=2).stderr


def test_a_well_trained_net_file_learns_at_a_fifth_of_the_rate(home):
    def trained_on(name, core_hours, rate):
        record = Training("pocketzero train", None, core_hours)
        net = replace(teacher_of(home / "runs/mine"), trainings=(record,))
        Path(f"{name}.safetensors").write_bytes(net.encode())
        words = [f"game={home / 'mine.hpp'}", f"from={name}.safetensors", f"run.dir={name}"]
        done = run("train", *words, "iterations=1", f"learner.rate={rate}", *QUIET)
        return Path(name, "nets/000001.safetensors").read_bytes(), done.stderr

    refined, said = trained_on("long", core_hours=2, rate=0.01)
    assert "learns at 20% of learner.rate" in said
    usual, said = trained_on("short", core_hours=0.1, rate=0.002)
    assert "learner.rate." not in said
    assert refined == usual


def test_a_replay_of_a_runs_games_with_its_settings_gives_its_teacher(home):
    source = home / "runs/mine"
    words = ["train", f"game={home / 'mine.hpp'}", f"selfplay.replay={source}", *QUIET]
    for budget, complaint in (("minutes=1", "give iterations=N"), ("iterations=17", "has 16 left")):
        assert complaint in run(*words, budget, status=2).stderr
    assert not Path("runs").exists()

    # Games of its own would differ, with another search.
    done = run(*words, "iterations=2", "selfplay.evals=1")
    # Only the commands that they record may differ.
    ours, theirs = (replace(teacher_of(folder), trainings=()) for folder in ("runs/mine", source))
    assert ours.encode() == theirs.encode()
    shard = "shards/000000015.parquet"
    assert Path("runs/mine", shard).read_bytes() == (source / shard).read_bytes()
    assert "selfplay.replay=null" in done.stdout
    assert "has 0 left" in run("train", "run.dir=runs/mine", "iterations=3", status=2).stderr


def test_a_run_starts_from_a_users_games():
    """With one evaluation a move, only a net that learned from those games wins."""
    run("match", "oware", "student", "random", "--games", 300, "--evals", 1, "--save", "games")
    saved = Path("games").read_text()
    words = ["train", "game=oware", "from=games", "teacher.hidden=[16]", "iterations=1", *QUIET]
    Path("games").write_text(saved + '{"moves": ["0"]}\n')
    assert "games, line 301: The game is not over" in run(*words, status=2).stderr
    assert not Path("runs").exists()

    Path("games").write_text(saved * 2)
    assert "300 in all. Lines that repeat one of them: 300." in run(*words).stderr
    first = "runs/oware/nets/000000.safetensors"
    assert run_json("match", "oware", first, "random", "--evals", 1)[0]["score"] > 0.8
    Path("games").unlink()
    assert "is finished" in run(*words).stderr
