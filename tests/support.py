import contextlib
import gzip
import json
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from dataclasses import MISSING, fields, replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from pocketzero.arena.nets import net_player, new_net
from pocketzero.engine.definition.game import Game, find_game, game_names
from pocketzero.engine.definition.settings import Clock
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import layer_shapes
from pocketzero.engine.rules.positions import load_rules, setup_text
from pocketzero.storage.nets import Architecture
from pocketzero.storage.records import (
    GateRecord,
    IterationRecord,
    LearningRecord,
    TimingRecord,
    UnitHealth,
)
from pocketzero.storage.shards import Shard, encode_shard

TESTS = Path(__file__).parent
ROOT = TESTS.parent
DATA = TESTS / "data"
GAMES = game_names()
ARENA_GAMES = [name for name in GAMES if find_game(name).arena]
ENCODERS = [(name, encoder) for name in GAMES for encoder in find_game(name).encoders]
TRANSCRIPTS_ONLY = {"othello": 40, "uttt": 100}  # Games with no other data, and their counts.
BREAKTHROUGH = ROOT / "examples" / "breakthrough"
COMMAND = [sys.executable, "-m", "pocketzero"]
# A run that takes seconds, and still goes through every stage but the book.
TINY = [
    "selfplay.positions=16000",
    "gate.games=64",
    "gate.rating_games=16",
    "gate.reference_games=8",
    "export.games=8",
    "export.ms=0.25",
    "student.candidates=1",
    "book.share=0",
    "cores=2",
    "device=cpu",
]
QUIET = [*TINY, "tracking.uri=sqlite:////dev/null/x"]  # And that saves setting up MLflow.
# Tests that mostly wait for the clock go one after another, so that the others keep the cores busy.
WAITS = pytest.mark.xdist_group("waits")
CONNECT4_RUN = "runs/première partie=1"  # In the fixture connect4_home.
CONNECT4_SETTINGS = ["game=connect4", "teacher.hidden=[20]", "seed=3", *TINY, "book.share=0.05"]


def records(name):
    if name.removesuffix(".games") in TRANSCRIPTS_ONLY:
        return list(map(_game_of, records(name.replace("games", "transcripts"))))
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt") as file:
        return [json.loads(line) for line in file]


def _game_of(transcript):
    turns = transcript["turns"]
    counts = [int(next(filter(_is_a_count, turn["input"]))) for turn in turns]
    moves = [turn["output"] for turn in turns]
    return {"moves": moves, "legal_counts": counts, "result": transcript["result"]}


def _is_a_count(line):
    return line.isdecimal() and len(line) <= 2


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


def with_patient_clock(game):
    """For programs whose speed is not under test."""
    return replace(game, clock=Clock(60_000, 60_000, 0))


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


def value_net(game, encoder, hidden, layers):
    return new_net(game, encoder, Architecture("value", hidden), {"value": layers}, {})


def iteration_record(**metrics):
    """A record in which every other metric is 1."""
    kinds = UnitHealth, LearningRecord, GateRecord, TimingRecord
    needed = {f.name for kind in kinds for f in fields(kind) if f.default is MISSING} - {"health"}
    return IterationRecord.from_flat(dict.fromkeys(needed, 1) | metrics)


def random_player(game, encoder, hidden, seed=0, **settings):
    net = value_net(game, encoder, hidden, random_layers(game, encoder, hidden, seed))
    return net_player(game, net, "a random net", **settings)


def shard_of(player, style, number, positions):
    games = player.self_play(style, number, positions, math.inf)
    return Shard(number, f"{number}.parquet", encode_shard(games, player.net.game, player.net.id))


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def run_state():
    """That of the folder `run`, which may not have begun yet."""
    path = Path("run/run.json")
    return json.loads(path.read_text()) if path.exists() else {"history": [], "best": 0}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _heed_signals():
    """Undo what the tests may inherit: a background job ignores SIGINT, and nohup SIGHUP."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


class Background:
    """A command that a test disturbs. Whatever it has started must be gone soon after it."""

    def __init__(self, *words):
        self._mark, self._log = uuid.uuid4().hex, Path("background.log")
        with self._log.open("w") as log:
            self.process = psutil.Popen(
                [*COMMAND, *map(str, words)],
                stdout=log,
                stderr=log,
                env=os.environ | {"POCKETZERO_TEST": self._mark, "SPT_NOENV": "1"},
                preexec_fn=_heed_signals,
            )

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        family = self.process.children(recursive=True) if self.process.poll() is None else []
        if self.process.poll() is None:
            self.process.kill()
        self.process.wait()
        print(self.output)
        if not error:
            wait_for(lambda: not any(map(alive, family)) and not self._marked(), 30)
            assert "Traceback" not in self.output

    @property
    def output(self):
        return self._log.read_text()

    def until(self, condition):
        wait_for(lambda: condition() or self.process.poll() is not None)
        assert condition()

    def until_it_says(self, text, times=1):
        self.until(lambda: self.output.count(text) >= times)

    def actors(self, title):
        children = self.process.children(recursive=True)
        return [
            p
            for p in psutil.process_iter(["cmdline"])
            if p in children and title in "".join(p.info["cmdline"] or ())
        ]

    def actor(self, title):
        found = []
        self.until(lambda: found or found.extend(self.actors(title)) or found)
        return found[0]

    def until_another_iteration(self):
        """Wait for one in the folder `run`. Self-play then leaves the cores to the other tests."""
        count = len(run_state()["history"])
        self.until(lambda: len(run_state()["history"]) > count)
        for worker in self.actors("ray::Worker"):
            with contextlib.suppress(psutil.NoSuchProcess):
                worker.nice(max(10, worker.nice()))

    def _marked(self):
        everyone = psutil.process_iter(["environ"])
        return [
            p for p in everyone if (p.info["environ"] or {}).get("POCKETZERO_TEST") == self._mark
        ]


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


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
    assert "driver died" not in done.stderr  # A run survives that, so a bug could hide behind it.
    return done


def run_json(*words, **options):
    return [json.loads(line) for line in run(*words, "--json", **options).stdout.splitlines()]


def needs(*programs):
    """`make test` installs these where it can. In CI a missing one is a failure."""
    if missing := [program for program in programs if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")
