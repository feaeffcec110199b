"""What a net's file records of its training: the command, the commit and the core-hours."""

import json
import shlex
import shutil
import subprocess
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path, PurePath

from pocketzero.arena.players import NetPlayer
from pocketzero.conf.compose import key_of, value_of
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile, Training
from pocketzero.storage.run import RunState

CLONE = Path(__file__).resolve().parents[2]
# Users pass net files around, so a command names no folder, program or server of theirs.
UNRECORDED_KEYS = ("reference", "tracking.uri", "tracking.experiment")


def trainings_of(folder: Folder, state: RunState) -> tuple[Training, ...]:
    """Return the runs that a run's nets have learned in: those of its origin, and then itself."""
    earlier = NetFile.read(folder, run.ORIGIN).trainings if folder.has(run.ORIGIN) else ()
    return (*earlier, Training(_command(state.overrides), state.commit, _core_hours(state)))


def with_trainings[P: NetPlayer](player: P, trainings: tuple[Training, ...]) -> P:
    return replace(player, net=replace(player.net, trainings=trainings))


def present_commit() -> str | None:
    """Return pocketzero's own commit, if it runs from a clone or was installed from a git URL."""
    if (CLONE / ".git").exists() and shutil.which("git"):
        describe = ["git", "describe", "--always", "--dirty", "--exclude=*", "--abbrev=40"]
        done = subprocess.run(describe, cwd=CLONE, capture_output=True, text=True)
        return done.stdout.strip() or None
    for installed in distributions(name="pocketzero", path=[str(CLONE.parent)]):
        source = json.loads(installed.read_text("direct_url.json") or "{}")
        if "vcs_info" in source:
            return str(source["vcs_info"]["commit_id"])
    return None


def _core_hours(state: RunState) -> float | None:
    """Return None for a counted run, whose seed must give the same file every time."""
    if "iterations" in map(key_of, state.overrides):
        return None
    core_seconds = sum(record.timing.workers * record.timing.seconds for record in state.history)
    return round(core_seconds / 3600, 3)


def _command(overrides: list[str]) -> str:
    """Return the command with each path cut to its last part, whichever setting holds it."""
    words = ["pocketzero", "train"]
    for override in sorted(overrides):
        key, value = key_of(override), value_of(override)
        if key not in UNRECORDED_KEYS:
            words.append(f"{key}={PurePath(value).name}" if "/" in value else override)
    return shlex.join(words)
