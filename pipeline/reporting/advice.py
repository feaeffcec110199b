"""What to do next with a run, given its diagnosis and where its time went."""

import math
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

import yaml

from pocketzero.conf.compose import literal
from pocketzero.engine.definition.game import find_game, game_names
from pocketzero.pipeline.reporting.diagnosis import FEWEST_ITERATIONS, Diagnosis
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

LEAST_MINUTES = 5  # Enough for a diagnosis.
LEARNER_LIMITS = 0.75  # A learner that works for this share of the time holds the run back.


class Advice(NamedTuple):
    step: str
    reasons: list[str]
    command: str = ""


def advise(folder: Folder, state: RunState, diagnosis: Diagnosis) -> Advice:
    """Return the next step for a run that has at least one iteration."""
    config = yaml.safe_load(folder.read(run.CONFIG))
    if config["selfplay"].get("replay"):
        return Advice(
            "Compare it with other runs that learned the same games.",
            ["It has played none itself. This trains on with games of its own:"],
            _train(
                f"run.dir={folder.path}", "selfplay.replay=null", _doubled_budget(state, config)
            ),
        )
    if diagnosis.kind == "stalled":
        deeper = " More selfplay.evals may help." if state.method == "search" else ""
        return Advice(
            "Try a better input set, or a wider net.",
            [
                f"More of the same training is unlikely to pay much.{deeper}",
                _input_sets(config["game"], state.encoder.name),
                "Add encoder=NAME or a wider teacher.hidden to this, which keeps what was learned:",
            ],
            _train(f"from={folder.path}", f"run.dir={folder.path}-next"),
        )
    if diagnosis.kind == "worsening":
        rate = config["learner"]["rate"]
        return Advice(f"Try a lower learner.rate than {rate:g}.", [])
    if diagnosis.kind == "circling":
        share = config["learner"]["window_share"]
        return Advice(
            f"Try a larger learner.window_share than {share:g}, or a better input set.",
            [_input_sets(config["game"], state.encoder.name)],
        )
    cores = _about_cores(state, config["device"])
    if state.finished is None:
        return Advice(
            "Let it run on.", ["If it has stopped, the same command continues it.", cores]
        )
    step = "Train for longer." if diagnosis.kind == "learning" else "Train for longer to find out."
    command = _train(f"run.dir={folder.path}", _doubled_budget(state, config))
    return Advice(step, [cores], command)


def _train(*settings: str) -> str:
    return shlex.join(["pocketzero", "train", *map(literal, settings)])


def _doubled_budget(state: RunState, config: Mapping[str, Any]) -> str:
    if config["iterations"]:
        return f"iterations={max(FEWEST_ITERATIONS, 2 * state.iteration)}"
    return f"minutes={max(LEAST_MINUTES, math.ceil(2 * config['minutes']))}"


def _about_cores(state: RunState, device: str) -> str:
    """Say whether self-play or the learner has limited the second half of the run."""
    recent = state.history[state.iteration // 2 :]
    learning = sum(record.learning.learn_seconds for record in recent)
    share = min(1, learning / sum(record.timing.seconds for record in recent))
    measured = f"The learner worked for {share:.0%} of the time"
    if share < LEARNER_LIMITS:
        return f"More cores would help. {measured}, so it has room for more games."
    instead = ", and a GPU may help more" if device == "cpu" else ""
    return f"More cores for self-play would help little{instead}. {measured}."


def _input_sets(game: str, present: str) -> str:
    if game not in game_names():
        return f"It learns from {present}. Add an input set that shows what a good player looks at."
    others = [name for name in find_game(game).encoders if name != present]
    return f"It learns from {present}. The game's other input sets: {', '.join(others) or 'none'}."
