"""From a player's name on the command line to the player."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import get_type_hints

from pocketzero.arena.nets import open_net
from pocketzero.arena.players import MctsPlayer, NetPlayer, PerfectPlayer, RandomPlayer
from pocketzero.arena.programs import ProgramPlayer, split_command
from pocketzero.arena.seats import Player
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.settings import Tuning
from pocketzero.engine.definition.text import read_code
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.passwords import without_passwords
from pocketzero.paths import user_path
from pocketzero.storage import run
from pocketzero.storage.folder import S3, Folder
from pocketzero.storage.run import RunState

MODELS = Path(__file__).parent.parent / "models"
BUILT_IN = ("random", "mcts", "perfect", "teacher", "student")
CHOICES = f"{', '.join(BUILT_IN)}, a run folder, a .safetensors or .cpp file, or cmd:COMMAND"
NET_CHOICES = "teacher, student, a run folder or a .safetensors file"
NET_SETTINGS = get_type_hints(Tuning) | {"book": int}


def find_player(game: Game, text: str, choices: str = CHOICES) -> Player:
    """Return the player that a text names. `choices` is what an error suggests."""
    if text.startswith("cmd:"):
        return _command_player(game, text)
    name, settings = _split(text)
    path = user_path(name)
    if name.lower() == "random":
        _read_settings(name, settings, {})
        return RandomPlayer(game)
    if name.lower() == "perfect":
        _read_settings(name, settings, {})
        if not load_rules(game).solvable:
            raise UserError(
                f"There is no perfect player for {game.name}: it is too large to solve."
            )
        return PerfectPlayer(game)
    if name.lower() == "mcts":
        return MctsPlayer(game, _read_settings(name, settings, {"c": float}).get("c", game.mcts_c))
    if name.startswith(S3):
        if name.endswith(".safetensors"):
            folder, _, file = name.rpartition("/")
        else:
            folder, file = name, ""
        bucket = Folder.open(folder)
        chosen = _read_settings(name, settings, NET_SETTINGS)
        return open_net(game, bucket, file or _run_net(bucket), **chosen)
    if name.lower() in ("teacher", "student"):
        if not (shipped := shipped_nets(game).get(name.lower())):
            raise UserError(
                f"No {name} is shipped for {game.name}. Name a run as the player, "
                f"such as with --player runs/{game.name}."
            )
        path = shipped
    elif not name or not path.exists():
        raise UserError(f"There is no player '{name}'. Choose from: {choices}.")
    elif path.is_dir():
        path /= _run_net(Folder.local(path))
    elif path.suffix.lower() in (".cpp", ".cc", ".cxx"):
        _read_settings(name, settings, {})
        return source_player(game, read_code(path), name)
    elif path.suffix.lower() != ".safetensors":
        raise UserError(f"{name} is no kind of player. Choose from: {choices}.")
    chosen = _read_settings(name, settings, NET_SETTINGS)
    return open_net(game, Folder.local(path.parent), path.name, **chosen)


def shipped_nets(game: Game) -> dict[str, Path]:
    paths = {name: MODELS / game.name / f"{name}.safetensors" for name in ("student", "teacher")}
    return {name: path for name, path in paths.items() if path.exists()}


def find_net_player(game: Game, text: str) -> NetPlayer:
    player = find_player(game, text, NET_CHOICES)
    if not isinstance(player, NetPlayer):
        raise UserError(f"'{text}' has no net. Choose from: {NET_CHOICES}.")
    return player


def absolute_player(text: str) -> str:
    """Return the player's name with an absolute path, so that it is found from any folder."""
    name = _split(text)[0]
    if text.startswith("cmd:"):
        program, *words = _command(text)
        found = str(Path(program).absolute()) if "/" in program else program
        return f"cmd:{shlex.join([found, *words])}"
    if text.startswith(S3) or name.lower() in BUILT_IN:
        return text
    return os.path.normpath(user_path(name).absolute()) + text[len(name) :]


def source_player(game: Game, source: str, label: str) -> ProgramPlayer:
    """Return a player for C++ source. Compile it now, so that a mistake shows at once."""
    player = ProgramPlayer(game, source, label)
    player.seat()
    return player


def _command_player(game: Game, text: str) -> ProgramPlayer:
    command = _command(text)
    if not shutil.which(command[0]):
        raise UserError(f"'{text}' names no program that can be run.")
    return ProgramPlayer(game, command, without_passwords(text))


def _command(text: str) -> tuple[str, ...]:
    program, *words = split_command(text.removeprefix("cmd:"))
    if program.startswith("~"):
        program = str(user_path(program))
    return program, *words


def _run_net(folder: Folder) -> str:
    """Return the file name of a run's student, or of its teacher if it has no student."""
    if (
        folder.has(run.STATE)
        and not run.present_bot(folder)
        and not RunState.read(folder).is_trained
    ):
        raise UserError(f"{folder.path} has no trained net yet. Train on with more minutes.")
    for name in (run.STUDENT, run.TEACHER):
        if folder.has(name):
            return name
    raise UserError(f"{folder.path} holds no {run.STUDENT} or {run.TEACHER}.")


def _split(text: str) -> tuple[str, list[str]]:
    """Split "name:key=value,..." into the name and its settings, unless it is an existing path."""
    found = re.fullmatch(r"(.*?):(\w+=[^/]*)", text)
    if not found or user_path(text).exists():
        return text, []
    return found[1], re.split("[,:]", found[2])


def _read_settings(name: str, settings: list[str], known: Mapping[str, type]) -> dict[str, float]:
    values = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        if key not in known:
            choices = f"Choose from: {', '.join(known)}." if known else "It takes none."
            raise UserError(f"{name} has no setting '{key}'. {choices}")
        if not re.fullmatch(r"\d{1,9}" if known[key] is int else r"\d{1,9}(\.\d*)?|\.\d+", value):
            kind = "a whole number" if known[key] is int else "a number"
            raise UserError(f"The setting {key} of {name} needs {kind} from 0 up, not '{value}'.")
        values[key] = known[key](value)
    return values
