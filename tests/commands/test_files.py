"""No command destroys what a user wrote, or follows a name into the wrong place."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from pocketzero import UserError
from pocketzero.actors.child import Child
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.native import cache, sources
from pocketzero.engine.native.compiler import build
from pocketzero.engine.rules.positions import load_rules
from pocketzero.export.output import require_a_bots_name, write_bot
from pocketzero.pipeline.reporting.mlflow_store import open_run, upload
from pocketzero.storage.folder import Folder
from pocketzero.storage.seals import sealed
from support import iteration_record, run

OLD, NEW = sealed("// A bot.\nint old;\n"), sealed("// A bot.\nint newer;\n")


def test_a_bot_replaces_only_an_unedited_bot():
    target = Path("bot.cpp")
    for before in (
        OLD,
        OLD.replace("\n", "\r\n"),
        OLD + "int mine;",
        "int main() {}",
        "int main() {}",
    ):
        target.write_text(before)
        write_bot(target, NEW)
        assert target.read_text() == NEW
    kept = [path.read_text() for path in sorted(Path().glob("bot.kept-*.cpp"))]
    assert kept == [OLD + "int mine;", "int main() {}"]


def test_a_bot_is_written_through_a_link_and_a_pipe():
    Path("real.cpp").write_text(OLD)
    Path("link.cpp").symlink_to("real.cpp")
    write_bot(Path("link.cpp"), NEW)
    assert Path("link.cpp").is_symlink()
    assert Path("real.cpp").read_text() == NEW
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        write_bot(Path("pipe"), NEW)
        assert pipe.read() == NEW


def test_export_to_standard_output_prints_the_bot_alone():
    done = run("export", "oware", "-o", "/dev/stdout")
    assert done.stdout.startswith("// Made by pocketzero.")
    assert done.stdout.endswith("#endif\n")
    assert "verified" in done.stderr


@pytest.mark.parametrize("name", ["bot.rs", "bot.py", "mine.hpp", "net.safetensors", "link.cpp"])
def test_a_bot_takes_no_name_of_another_kind_of_file(name):
    Path("link.cpp").symlink_to("mine.yaml")
    with pytest.raises(UserError, match=r"A bot is C\+\+"):
        require_a_bots_name(Path(name))


def test_a_referees_log_replaces_only_a_log():
    Path("games.jsonl").write_text('{"moves": []}\n')
    words = ["referee", "oware", "-p1", "true", "-p2", "true", "-l"]
    assert "so it stays" in run(*words, "games.jsonl", status=2).stderr
    assert Path("games.jsonl").read_text() == '{"moves": []}\n'
    for _ in range(2):
        run(*words, "log.json")


def test_a_cache_that_cannot_be_written_names_its_variable():
    Path("file").touch()
    home = {"POCKETZERO_CACHE": "", "XDG_CACHE_HOME": str(Path("file/cache").absolute())}
    assert "POCKETZERO_CACHE" in run("perft", "oware", "--depth", 1, env=home, status=2).stderr


def test_the_cache_keeps_what_was_used_last_within_its_size(monkeypatch):
    monkeypatch.setenv("POCKETZERO_CACHE", "cache")
    first, second = (build("program", f"int main() {{ return {n}; }}", []) for n in (1, 2))
    Path("cache/mine.txt").write_text("Not the cache's.")
    for path in Path("cache").iterdir():
        os.utime(path, (0, time.time() - 2 * cache.IN_USE_SECONDS))
    monkeypatch.setattr(cache, "MOST_BYTES", 2.5 * first.stat().st_size)
    build("program", "int main() { return 1; }", [])
    third = build("program", "int main() { return 3; }", [])
    assert {path.stem for path in Path("cache").iterdir()} == {first.stem, third.stem, "mine"}
    assert second not in (first, third)


def test_a_slow_answer_is_remembered_for_its_library_and_question(monkeypatch):
    oware, yavalath = (load_rules(find_game(name)).library for name in ("oware", "yavalath"))
    monkeypatch.setenv("POCKETZERO_CACHE", "cache")
    assert cache.remembered("game", oware, "first", lambda: b"1") == b"1"
    assert cache.remembered("game", oware, "first", lambda: b"2") == b"1"
    assert cache.remembered("game", oware, "second", lambda: b"3") == b"3"
    assert cache.remembered("game", yavalath, "first", lambda: b"") == b""


def test_an_edit_to_the_engine_does_not_reach_a_running_process(monkeypatch):
    sources.engine_digest()
    shutil.copytree(sources.INCLUDE, "include")
    Path("include/pocketzero/random.hpp").write_text("#error edited")
    monkeypatch.setattr(sources, "INCLUDE", Path("include").absolute())
    monkeypatch.setenv("POCKETZERO_CACHE", "cache")
    assert build("program", '#include "pocketzero/random.hpp"\nint main() {}', []).exists()


def snapshot_of(_, name):
    return sources.engine_sources()[name]


def test_a_child_builds_from_its_parents_engine_sources(monkeypatch):
    name = "pocketzero/random.hpp"
    monkeypatch.setitem(sources.engine_sources(), name, "// As it was before an edit.")
    monkeypatch.setattr(sys, "path", [*sys.path, Path("a notebook's folder")])
    with Child(snapshot_of, name, listener=print) as child:
        assert child.result() == "// As it was before an edit."


def test_mlflow_follows_a_move_and_tells_a_copy_from_its_original():
    def mirror(project, name, loss=0.5):
        folder = Folder.local(f"{project}/runs/{name}")
        return open_run(
            f"{project}/runs/mlflow.db", "game", "one", folder, [iteration_record(loss=loss)]
        )

    Folder.local("old/runs/a").write_json("run.json", {"id": "one"})
    client, original = mirror("old", "a")
    for key, value in {"iteration": 1, "loss": 0.5}.items():
        client.log_metric(original, key, value, step=1)
    artifacts = client.get_run(original).info.artifact_uri.removeprefix("file://")
    Folder.local(artifacts).write("first.txt", b"1")  # An upload would make MLflow cache the path.
    shutil.copytree("old/runs/a", "old/runs/b")
    copy = mirror("old", "b")[1]
    assert copy != original

    Path("old").rename("new")
    client, moved = mirror("new", "a")
    assert (moved, mirror("new", "b")[1]) == (original, copy)
    upload(client, moved, "second.txt", b"2")
    assert [file.path for file in client.list_artifacts(moved)] == ["first.txt", "second.txt"]
    assert not Path("old").exists()

    Path("new/runs/a").rename("new/runs/c")
    assert mirror("new", "c")[1] == original
    Path("new/runs/c").rename("new/runs/d")
    assert mirror("new", "d", loss=0.4)[1] not in (original, copy)
