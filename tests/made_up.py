"""Made-up runs whose true strengths are known, and the run of the released format."""

import random
import tarfile
from dataclasses import asdict
from pathlib import Path

from pocketzero.arena.statistics import expected_score
from pocketzero.conf.compose import configure
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.records import MatchRecord
from pocketzero.storage.run import RunState
from support import DATA, iteration_record

MARKUP = "<img src=x onerror=document.title='run'>"
LEADS = {  # The Elo of net a over an earlier net b.
    "learning": lambda a, b: 10 * (a - b),
    "stalled": lambda a, b: 30 * (min(a, 10) - min(b, 10)),
    "worsening": lambda a, b: 10 * (b - a),
    "circling": lambda a, b: 60 if a - b < 3 else 0,
}


def made_up_run(lead, iterations=36, seed=1, rating_games=100, **metrics):
    """Its matches are paired as the gate pairs them."""
    chance = random.Random(seed)
    state = RunState("id", Fingerprint(MARKUP, "0"), Fingerprint("one_hot", "0"), [16], [])
    for a in range(1, iterations + 1):
        opponents = {state.best: 400}
        opponents.setdefault(max(0, a - 4) if a % 2 else a // 2, rating_games)
        for b, games in opponents.items():
            expected = expected_score(lead(a, b))
            score = sum(chance.random() < expected for _ in range(games)) / games
            state.matches.append(MatchRecord(a, b, games, score))
        gate = state.matches[-len(opponents)].score
        state.best = a if gate > 0.5 else state.best
        times = {"seconds": 5, "gate_seconds": 1, "run_seconds": 9 + 5 * a}
        record = iteration_record(positions=1000, gate_score=gate, loss=1 / a, **times, **metrics)
        state.history.append(record)
    return state


def stored(state, name="run"):
    """Return a folder that holds this state, as ten minutes of Oware."""
    folder = Folder.local(Path(name))
    state.save(folder)
    config = asdict(configure(["game=oware", "minutes=10", "device=cpu"]))
    folder.write_json("config.yaml", config | {"reference": MARKUP})
    return folder


def released_run(name):
    with tarfile.open(DATA / "run-format-1.tar.gz") as archive:
        archive.extractall(Path(name).parent, filter="data")
    return Folder.local(Path(name).with_name("oware-format-1").rename(name))
