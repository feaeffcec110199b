"""The `book` command and the books of whole runs, with real Ray."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from pocketzero.arena.lookup import find_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import load_rules
from pocketzero.storage.books import BookStore
from pocketzero.storage.folder import Folder
from support import QUIET, Background, run

CONNECT4 = find_game("connect4")
ODD_LINE = ["0", "0", "0", "0", "8", "8"]


def searched(folder):
    batches = BookStore.newest(Folder.local(folder)).batches()
    return [search for searches, _ in batches for search in searches]


def test_a_run_makes_a_book_that_survives_a_kill_and_learns_from_games():
    Path("lines").write_text(json.dumps({"moves": ODD_LINE}))
    settings = ["teacher.hidden=[20]", "seed=3", "selfplay.start_positions=lines", *QUIET]
    settings += ["book.share=0.05"]
    run("train", "game=connect4", "run.dir=run", "iterations=2", "book.evals=2000", *settings)
    games = pq.read_table("run/shards").to_pylist()
    starts = [game["moves"][: game["first_ply"]] for game in games]
    assert starts.count(ODD_LINE) > 20
    trained = searched("run")
    assert len(trained) == 12  # A second, in turns of 85 ms.
    before = find_player(CONNECT4, "run")
    assert before.book_moves(load_rules(CONNECT4).position())

    with Background("book", "run.dir=run", "minutes=10", "book.games=lines") as growing:
        growing.until(lambda: len(searched("run")) > len(trained) + 50)
    kept = searched("run")
    assert kept[: len(trained)] == trained
    assert ODD_LINE[:5] in [search.moves for search in kept if search.brought]

    done = run("book", "run.dir=run", "minutes=1", "book.positions=30")
    assert searched("run")[: len(kept)] == kept
    after = find_player(CONNECT4, "run")
    assert after.net.id == before.net.id
    assert sum(len(t.moves) for t in after.net.book) > sum(len(t.moves) for t in before.net.book)
    assert after.book.packed() in Path("run/bot.cpp").read_text()
    summary = json.loads(Path("run/summary.json").read_text())
    assert [rung["opponent"] for rung in summary["ladder"]] == ["mcts", "the shipped student"]
    assert summary["ladder"][1]["odds"] < 1  # So young a net is level only with more time.
    assert "Against the shipped student, which had 1/" in done.stdout
    assert "book.games" not in Path("run/run.json").read_text()


def test_a_net_gets_a_book_in_a_new_folder_within_its_limit():
    net = ["game=oware", "from=teacher", "run.dir=new"]
    run("book", *net, "book.positions=400", "book.evals=500", "book.limit=3000", *QUIET)
    assert len(searched("new")) == 400
    parts = json.loads(Path("new/summary.json").read_text())["bot"]["parts"]
    assert 2900 < parts["book"] <= 3000
    oware = find_game("oware")
    booked = find_player(oware, "new")
    assert booked.net.id == find_player(oware, "teacher").net.id
    assert booked.book_moves(load_rules(oware).position())


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["game=connect4"], "holds no trained teacher"),
        (["game=onitama", "from=student"], "repeat too seldom"),
        (["game=oware", "from=student", "iterations=2"], "takes no iterations"),
        (["game=connect4", "from=student", "export.limit=40000"], "even with no book"),
        (["game=oware", "from=student", "book.games=missing"], "missing"),
    ],
)
def test_book_refuses_before_it_writes(words, complaint):
    assert complaint in run("book", "run.dir=new", *words, status=2).stderr
    assert not Path("new").exists()
