"""What a released main has stored opens, continues and exports."""

import json
import tarfile
from pathlib import Path

import pytest

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.nets import open_net
from pocketzero.engine.definition.game import find_game
from pocketzero.export.source import bot_source
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.storage import run as layout
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState
from pocketzero.storage.shard_store import ShardStore
from pocketzero.storage.shards import count_positions, decode_shard
from support import DATA, QUIET, run

RUN = Path("oware-format-1")


@pytest.fixture(autouse=True)
def unpacked(in_scratch_folder):
    with tarfile.open(DATA / "run-format-1.tar.gz") as archive:
        archive.extractall(filter="data")


def test_every_file_of_a_format_1_run_opens():
    folder = Folder.local(RUN)
    state, shards = RunState.read(folder), list(ShardStore(folder).before(24))
    assert (state.iteration, len(shards)) == (3, 24)
    assert all(decode_shard(shard)[1] == state.game for shard in shards)
    played = sum(record.learning.positions for record in state.history)
    assert sum(count_positions(shard.data) for shard in shards) == played
    assert Summary.read(folder).bot.entry == "bots/0001"
    for name in (*folder.names("nets"), layout.TEACHER, layout.STUDENT):
        assert open_net(find_game("oware"), folder, name).hidden == state.hidden


def test_a_format_1_run_exports_even_once_the_engine_has_outgrown_its_limit():
    limit = len(bot_source(find_net_player(find_game("oware"), str(RUN)))) - 200
    before = (RUN / "student.safetensors").read_bytes()
    done = run("export", "oware", "--player", RUN, "--limit", limit)
    assert "rounded a little harder" in done.stderr
    assert "verified" in done.stdout
    assert len(Path("bot.cpp").read_text()) <= limit
    assert (RUN / "student.safetensors").read_bytes() == before


def test_a_format_1_run_continues_and_keeps_what_the_user_wrote_in_it():
    history = json.loads((RUN / "run.json").read_text())["history"]
    mine = (RUN / "bot.cpp").read_text() + "// My change.\n"
    (RUN / "bot.cpp").write_text(mine)
    (RUN / "checkpoints/mine.txt").write_text("A note.")
    done = run("train", f"run.dir={RUN}", "iterations=4", *QUIET)
    assert json.loads((RUN / "run.json").read_text())["history"][:-1] == history
    assert sorted(path.name for path in (RUN / "checkpoints").iterdir()) == [
        "000004.safetensors",
        "mine.txt",
    ]
    assert "My change" not in (RUN / "bot.cpp").read_text()
    assert (RUN / "bot.kept-1.cpp").read_text() == mine
    assert "bot.kept-1.cpp" in done.stderr
    assert not (RUN / "student.kept-1.safetensors").exists()
