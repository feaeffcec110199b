"""What a run remembers, and what it refuses to change when it continues."""

import re
from pathlib import Path

from pocketzero.arena.lookup import absolute_player
from pocketzero.arena.nets import require_inputs, require_rules
from pocketzero.conf.compose import configure, key_of, merge
from pocketzero.conf.schema import Config
from pocketzero.engine.definition.game import Game
from pocketzero.errors import UserError
from pocketzero.passwords import without_passwords
from pocketzero.paths import user_path
from pocketzero.pipeline.plan.origin import Origin, find_origin
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

UNSTORED = re.compile(
    r"\+*(run\.dir=|cluster=|cores=|book\.games=|tournament\.|tracking\.uri=.*[@?])"
)


def require_the_same_run(
    game: Game, encoder: str, config: Config, folder: Folder, state: RunState
) -> None:
    """Raise UserError if the method, inputs, teacher shape or rules differ from the run's."""
    if config.method != state.method:
        raise changed(folder, "method", state.method, config.method)
    if encoder != state.encoder.name:
        raise changed(folder, "encoder", state.encoder.name, encoder)
    if config.teacher.hidden not in (None, state.hidden):
        raise changed(folder, "teacher.hidden", state.hidden, config.teacher.hidden)
    require_rules(game, state.game, folder.path)
    try:
        require_inputs(game, state.game, state.encoder, folder.path)
    except UserError as error:
        raise UserError(f"{error} {_start_anew(folder)}") from error


def origin_of(game: Game, config: Config, folder: Folder, state: RunState | None) -> Origin | None:
    """Return what `from=` names, or None if it is not given or the run has already copied it."""
    if state and config.from_ and _source(config) != _source(configure(state.overrides)):
        raise UserError(
            f"from= starts a new run, and {folder.path} holds one. Choose another run.dir."
        )
    if not config.from_ or (state and state.inherited is not None):
        return None
    return find_origin(game, config.from_, folder)


def _source(config: Config) -> str | None:
    return config.from_ and absolute_player(config.from_)


def is_the_runs_copy(game: Game, folder: Folder) -> bool:
    """Say whether the game comes from the run's copy, which only stands in for the user's files."""
    return game.path.parent == Path(folder.at("game")).absolute()


def kept_overrides(overrides: list[str], config: Config, game: Game, folder: Folder) -> list[str]:
    """Return the overrides that a run stores.

    Paths become absolute, passwords are hidden, and settings of the machine are dropped. So the run
    can continue from any folder on any machine.
    """
    starts = config.selfplay.start_positions
    paths = {
        "game": None if is_the_runs_copy(game, folder) else game.argument,
        "from": _source(config),
        "selfplay.start_positions": starts and str(user_path(starts).absolute()),
        "selfplay.replay": config.selfplay.replay and Folder.open(config.selfplay.replay).path,
    }
    if "reference" in map(key_of, overrides):
        paths["reference"] = absolute_player(config.reference)
    merged = merge(overrides, [f"{key}={path}" for key, path in paths.items() if path])
    return [without_passwords(text) for text in merged if not UNSTORED.match(text)]


def changed(folder: Folder, key: str, old: object, new: object) -> UserError:
    """Return the error for a setting that cannot change when a run continues."""
    advice = "Choose another run.dir." if key in ("game", "method") else _start_anew(folder)
    return UserError(
        f"{folder.path} is a run with {key}={old}, and cannot continue with {key}={new}. {advice}"
    )


def _start_anew(folder: Folder) -> str:
    return f"To keep its games, choose another run.dir and add from={folder.path}."
