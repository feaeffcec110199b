import gzip
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pocketzero.arena.nets import net_player, new_net
from pocketzero.engine.game import Game, find_game, game_names
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import layer_shapes
from pocketzero.engine.rules import load_rules
from pocketzero.pipeline.positions import setup_text

TESTS = Path(__file__).parent
ROOT = TESTS.parent
DATA = TESTS / "data"
GAMES = game_names()
ARENA_GAMES = [name for name in GAMES if find_game(name).arena]
ENCODERS = [(name, encoder) for name in GAMES for encoder in find_game(name).encoders]
BREAKTHROUGH = ROOT / "examples" / "breakthrough"
COMMAND = [sys.executable, "-m", "pocketzero"]
# A run that takes seconds, and still goes through every stage.
TINY = [
    "selfplay.positions=16000",
    "gate.games=64",
    "gate.rating_games=16",
    "gate.reference_games=8",
    "export.games=8",
    "export.ms=1",
    "student.candidates=1",
    "cores=2",
    "device=cpu",
]
QUIET = [*TINY, "tracking.uri=sqlite:////dev/null/x"]  # And that saves setting up MLflow.


def records(name):
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt") as file:
        return [json.loads(line) for line in file]


def monsters():
    lines = (DATA / "paper_soccer.monsters.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def start(name, record):
    """The first position of a recorded game."""
    return load_rules(find_game(name)).position(setup=setup_text(record.get("setup")))


def positions(game, count=40):
    """Those before each move of the first recorded games."""
    for record in records(f"{game.name}.games")[:count]:
        position = start(game.name, record)
        for move in record["moves"]:
            yield position
            position = position.play(move)


def edited(game, old, new):
    assert old in game.header
    return replace(game, header=game.header.replace(old, new))


def heaps():
    return Game.read(TESTS / "games" / "heaps.hpp")


def random_layers(game, encoder, hidden, seed=0, outputs=1):
    inputs, random = load_inputs(game, encoder), np.random.default_rng(seed)
    spread = {"input_weight": 150 / inputs.max_active**0.5, "input_bias": 100}
    spread |= {"hidden_bias": 500, "output_bias": 200}
    other = 600 / hidden[0] ** 0.5
    return {
        name: (random.uniform(-1, 1, shape) * spread.get(name, other)).astype(np.int16)
        for name, shape in layer_shapes(inputs, hidden, outputs).items()
    }


def random_player(game, encoder, hidden, seed=0, **settings):
    net = new_net(game, encoder, {"value": random_layers(game, encoder, hidden, seed)}, {})
    return net_player(game, net, "a random net", **settings)


def run(*words, command=COMMAND, env=None, status=0, **options):
    done = subprocess.run(
        [*command, *map(str, words)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=400,
        **options,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def run_json(*words, **options):
    return [json.loads(line) for line in run(*words, "--json", **options).stdout.splitlines()]


def needs(*programs):
    """`make test` installs these where it can. In CI a missing one is a failure."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")
