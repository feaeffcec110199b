"""The manual's commands, run as they are written but for their budgets.

A page's commands run in order, in a folder with the files that its reader would have. The pages on
clusters and league tools need other machines or programs, and are left out.
"""

import json
import re
import shutil
import signal
import urllib.request
from pathlib import Path

import pytest
from made_up import released_run
from manual import commands, files_to_save

from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.cli.new_game import new_game
from support import (
    BREAKTHROUGH,
    CONNECT4_RUN,
    QUIET,
    ROOT,
    Background,
    random_player,
    records,
    run,
)

pytestmark = pytest.mark.xdist_group("train")

SMALLER = {
    "match": ["--games", "2", "--ms", "1"],
    "review": ["--ms", "1"],
    "check-game": ["--seconds", "0.5"],
    "book": ["book.positions=5", "book.evals=500", *QUIET],
}


def carry_out(words, iterations=None):
    """Run a command to its end. Without `iterations`, a run is stopped once it has its plan."""
    name = words[0]
    if name == "play":
        return serve_a_page(words)
    if name == "ui":
        return run(*words, "--help")  # It takes long to start, and test_train starts it.
    if name in ("train", "book") and not iterations:
        is_sweep = "-m" in words or "--config-dir" in words
        return run(*words, "--cfg", "job") if is_sweep else begin(words)
    if name == "train":
        untimed = [word for word in words if not word.startswith("minutes=")]
        return run(*untimed, f"iterations={iterations}", *QUIET)
    return run(*words, *SMALLER.get(name, []))


def begin(words):
    with Background(*words, "tracking.uri=sqlite:////dev/null/x") as command:
        command.until_it_says("Starting...")
        command.process.send_signal(signal.SIGINT)
        assert command.process.wait(30) == 130


def serve_a_page(words):
    with Background(*words, "--port", 0) as command:
        command.until_it_says("Open that address")
        address = re.search(r"http://127\.0\.0\.1:\d+/", command.output)[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"pocketzero" in direct.open(address, timeout=60).read()


def save_games(game, name):
    Path(name).write_text("".join(f"{json.dumps(one)}\n" for one in records(f"{game}.games")[:2]))


def test_the_tutorial(connect4_home):
    """The fixture's run stands for that of `make bot`."""
    folder = shutil.copytree(connect4_home / CONNECT4_RUN, Path("runs/connect4"))
    save_games("connect4", "lost.txt")
    page = commands(ROOT / "docs/tutorial.md")
    review, train, book, match = (carry_out(words, iterations=4).stdout for words in page)
    assert "Game 1: seat" in review
    assert len(json.loads((folder / "run.json").read_text())["history"]) == 4
    assert all(f"The bot is {folder.absolute() / 'bot.cpp'}" in text for text in (train, book))
    assert "95% interval" in match


def test_the_page_on_your_own_game():
    new, check_new, check, perft, check_transcripts, *rest = commands(ROOT / "docs/own-game.md")
    carry_out(new)
    carry_out(check_new)

    shutil.copytree(BREAKTHROUGH, ".", dirs_exist_ok=True)  # Steps 2 to 4.
    carry_out(check)
    assert "22 484 11132 256036" in carry_out(perft).stdout
    moves = [a + "2" + b + "3" for a in "abcdefgh" for b in "abcdefgh" if abs(ord(a) - ord(b)) < 2]
    turn = {"seat": 0, "input": ["None", "22", *moves], "output": "a2a3"}
    Path("referee.jsonl").write_text(json.dumps({"turns": [turn], "unfinished": True}))
    carry_out(check_transcripts)

    train, match, review, train_on, compare = rest
    assert "The bot is" in carry_out(train, iterations=1).stdout
    carry_out(match)
    assert "Game 2: seat" in carry_out(review).stdout
    carry_out(train_on)  # test_origin takes such runs to their end. The first bot stands in here.
    shutil.copy("runs/breakthrough/student.safetensors", "runs/contacts")
    assert "95% interval" in carry_out(compare).stdout


@pytest.mark.parametrize(
    "name", ["../README", "book", "own-search", "play", "training", "sweeps", "experiments"]
)
def test_a_page_of_reference(name, connect4_home):
    page = ROOT / "docs" / f"{name}.md"
    for file, text in files_to_save(page).items():
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(text)
    shutil.copytree(connect4_home / CONNECT4_RUN, "runs/c4")
    released_run("runs/oware")
    save_games("oware" if name == "../README" else "connect4", "lost.txt")
    save_games("connect4", "games.jsonl")
    if "mine.hpp" in page.read_text():
        new_game("mine")
        Path("runs/mine").mkdir()
        net = random_player(find_game("mine.hpp"), "stones", [16]).net
        Path("runs/mine/student.safetensors").write_bytes(net.encode())

    found = list(commands(page))
    assert found
    for words in found:
        carry_out(words)
