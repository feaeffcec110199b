"""The Python API, as a script, a thread, a Hydra app and a notebook would use it."""

import json
import re
import shutil
import sys
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

import pocketzero as pz
from pocketzero.arena.lookup import find_net_player
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.rules.positions import load_rules
from support import QUIET, ROOT, run, run_json

PYTHON = [sys.executable]
SMALL = ["teacher.hidden=[16]", "iterations=2", *QUIET]


def test_the_manuals_example_runs_in_a_thread_of_a_hydra_app_and_changes_nothing():
    """It has no main guard. Its run is trained twice, the second time a little further."""
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    example = example.replace("minutes=2, ", "").replace('["seed=2"]', repr(SMALL))
    Path("app.py").write_text(f"""
import argparse, concurrent.futures, os, signal, sys, hydra
from hydra.core.global_hydra import GlobalHydra

argparse.ArgumentParser._check_help = lambda *_: None  # Hydra's issue 3121.

def state():
    handlers = list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)))
    return handlers, dict(os.environ), os.getcwd(), GlobalHydra.instance().hydra, sys.stdout

@hydra.main(version_base=None)
def app(_):
    before, names = state(), {{}}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(exec, {example!r}, names).result()
    again = names["pz"].train(run_dir="runs/a", overrides=["iterations=3"])
    assert again.metrics()["iteration"].to_pylist() == [1, 2, 3]
    assert state() == before
    assert not {{"ray", "torch", "mlflow"}} & set(sys.modules)
    print("All is as it was.")

app()
""")
    done = run("app.py", "hydra/job_logging=disabled", command=PYTHON)
    assert (done.stdout.count("pos/s"), done.stderr) == (2, "")
    assert done.stdout.endswith("All is as it was.\n")
    assert Path("bot.cpp").exists()

    found = pz.Run("runs/a")
    assert found.bot == Path("runs/a/bot.cpp").absolute()
    assert found.summary().bot.characters == len(found.bot.read_text())
    values = found.games()["values"].combine_chunks().flatten()
    assert len(values) - values.null_count == sum(found.metrics()["positions"].to_pylist())


def test_the_example_script_runs_in_a_notebook():
    script = (ROOT / "examples/train_and_plot.py").read_text()
    cells = [
        f"import sys; sys.argv[1:] = {SMALL!r}",
        script,
        "pz.match('oware', run, 'mcts', 2, 1).games",
    ]
    book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(book, timeout=400, startup_timeout=200).execute()
    said = "".join(output.text for output in book.cells[1].outputs)
    assert re.search(r"pos/s.*The bot is .*It played [\d,]+ games", said, re.DOTALL)
    assert book.cells[2].outputs[0].data["text/plain"] == "2"
    assert Path("learning.png").read_bytes().startswith(b"\x89PNG")


def test_match_and_analyse_give_what_their_commands_give_and_print_nothing(capfd):
    result = pz.match("oware", "student", "mcts", games=10, evals=50, seed=3)
    best = pz.analyse(pz.load_game("oware"), [2, "0"], "student", evals=5000)
    assert capfd.readouterr() == ("", "")
    (played,) = run_json(
        "match", "oware", "student", "mcts", "--games", 10, "--evals", 50, "--seed", 3
    )
    assert (result.wins, result.draws, result.score) == (
        played["wins"],
        played["draws"],
        played["score"],
    )
    (found,) = run_json("analyse", "oware", "--moves", 2, 0, "--player", "student", "--evals", 5000)
    assert (best.move, best.value, best.evals) == (found["move"], found["value"], found["evals"])
    setup = {"seat0": [12, 6], "seat1": [8, 11], "centre": 7}
    ours, theirs = (pz.analyse("onitama", evals=9, setup=s) for s in (setup, json.dumps(setup)))
    assert ours.move == theirs.move


@pytest.mark.unit
def test_importing_the_package_imports_nothing_heavy_and_each_public_name_exists():
    script = "import sys, pocketzero; print(*sys.modules)"
    assert not {"numpy", "pyarrow", "yaml"} & set(run("-c", script, command=PYTHON).stdout.split())
    assert all(getattr(pz, name) for name in pz.__all__)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pz.load_game("chess"), "There is no game 'chess'"),
        (lambda: pz.load_game(None), "game needs text or a path"),
        (lambda: pz.match("oware", "mcts", 3), "b needs text or a path"),
        (lambda: pz.match("oware", "mcts", "mcts", games=0), "games needs a whole number from 1"),
        (lambda: pz.match("oware", "mcts", "mcts", games=2.5), "games needs a whole number"),
        (lambda: pz.match("oware", "mcts", "mcts", ms=float("nan")), "ms needs a number"),
        (lambda: pz.match("oware", "mcts", "mcts", ms=1, evals=1), "not both"),
        (lambda: pz.match("oware", "mcts", "mcts", sprt=True), "sprt needs two Elo"),
        (lambda: pz.match("oware", "mcts", "mcts", save="no/folder"), "No such file"),
        (lambda: pz.analyse("oware", moves="20"), "moves needs a list"),
        (lambda: pz.analyse("oware", moves=["9"]), "Move 1, '9', is illegal"),
        (lambda: pz.analyse("oware", setup=3), "has no setup '3'"),
        (lambda: pz.export_bot("oware", path="bot.rs"), "A bot is C++"),
        (lambda: pz.export_bot("oware", "mcts"), "has no net"),
        (lambda: pz.train("oware", overrides="seed=2"), "overrides needs a list"),
        (lambda: pz.train("oware", minutes=-1), "minutes needs a number"),
        (lambda: pz.train("oware", run_dir="ftp://me:sesame@host"), "not 'ftp://***@host'"),
        (lambda: pz.Run("."), "holds no run"),
    ],
)
def test_a_mistake_is_a_user_error(call, message):
    with pytest.raises(pz.UserError, match=re.escape(message)):
        call()


def test_an_array_of_another_type_or_size_never_reaches_the_engine():
    game = pz.load_game("connect4")
    inputs, network = load_inputs(game, "threats"), find_net_player(game, "student").network
    size = len(load_rules(game).position().state)
    for states in (np.zeros((2, 3), np.uint8), np.zeros((2, size)), np.zeros(size, np.uint8), [1]):
        for function in (inputs.encode, network.values, lambda rows: network.visited(rows, 1, 1)):
            with pytest.raises(pz.UserError, match="must be an array of any x"):
                function(states)
    for images in (np.zeros(1, np.uint8), np.zeros(2, np.int64), np.full(2, 2, np.uint8)):
        with pytest.raises(pz.UserError, match="symmetries"):
            inputs.encode(np.zeros((2, size), np.uint8), images)


def test_a_third_method_is_one_new_file():
    shutil.copytree(
        ROOT / "pocketzero", "copy/pocketzero", ignore=shutil.ignore_patterns("__pycache__")
    )
    Path("copy/pocketzero/pipeline/methods/outcomes.py").write_text("""
from dataclasses import replace
from pocketzero.pipeline.methods.search import SearchMethod

def _learner(setup):
    from pocketzero.learner.methods.value import ValueLearner
    return ValueLearner(replace(setup, recipe=replace(setup.recipe, horizon=1)))

class METHOD(SearchMethod):
    def learner_factory(self, cores, last_net):
        return _learner
""")
    path = {"PYTHONPATH": str(Path("copy").absolute())}
    run("train", "game=oware", "method=outcomes", *SMALL, env=path)
    assert json.loads(Path("runs/oware/run.json").read_text())["method"] == "outcomes"
    assert Path("runs/oware/bot.cpp").exists()
