"""Resolve a command's settings into a plan. Every mistake shows here, before any long work."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import cache
from pathlib import Path

from pocketzero.actors.start import cluster_address, is_in_ray_working_dir
from pocketzero.arena.lookup import find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import RandomPlayer
from pocketzero.arena.seats import Player
from pocketzero.conf.compose import configure, key_of, merge
from pocketzero.conf.request import Request
from pocketzero.conf.schema import Config
from pocketzero.cores import available_cores
from pocketzero.engine.definition.game import Game, find_game, game_names
from pocketzero.engine.definition.settings import check_hidden
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import require_size
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.check import check_game
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.export.size import least_limit
from pocketzero.learner.device import choose_device
from pocketzero.passwords import lacks_its_password
from pocketzero.pipeline.methods import find_method
from pocketzero.pipeline.plan.game_config import configure_for
from pocketzero.pipeline.plan.interpolation import resolved
from pocketzero.pipeline.plan.origin import origin_run
from pocketzero.pipeline.plan.plan import BOT_KIND, NARROWEST, Plan
from pocketzero.pipeline.plan.resume import changed, kept_overrides, origin_of, require_the_same_run
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState


def overrides_of_run(request: Request, now: datetime) -> list[str]:
    """Return the plain overrides of a request for a single run.

    A run that continues keeps the values that ${now:...} gave when it began.
    """
    if request.axes:
        raise UserError("That is a whole sweep, which only the command `train` takes.")
    overrides, timed = resolved(request.overrides({}), now)
    state = read_state(locate(overrides)) if timed else None
    return merge(
        overrides, [one for one in state.overrides if key_of(one) in timed] if state else []
    )


def locate(overrides: Sequence[str]) -> Folder:
    """Return the run folder that the settings name. The default is runs/GAME."""
    config = configure(overrides)
    return open_folder(config.run.dir or f"runs/{named_game(config).name}")


def open_folder(address: str) -> Folder:
    """Open a run folder. Raise UserError if Ray would delete it at the end of a job."""
    folder = Folder.open(address)
    if is_in_ray_working_dir(folder.path):
        raise UserError("Ray deletes a job's working folder. Give an absolute or an s3:// run.dir.")
    return folder


def read_state(folder: Folder) -> RunState | None:
    return RunState.read(folder) if folder.has(run.STATE) else None


def state_to_continue(folder: Folder) -> RunState | None:
    """Return the folder's run, or None if it is free for a new one. Otherwise raise UserError."""
    state = read_state(folder)
    if not state and set(folder.names()) - {run.CLOCK, run.TRAINING_LOG, run.BOOK_LOG}:
        raise UserError(f"{folder.path} is not empty, and holds no run. Choose another run.dir.")
    return state


def make_plan(overrides: Sequence[str], folder: Folder, state: RunState | None) -> Plan:
    """Check the settings, compile the game, and return the plan.

    A run that continues keeps its earlier settings, unless `overrides` changes them.
    """
    merged = merge(state.overrides if state else [], overrides)
    given = configure(overrides)
    game = named_game(given, folder if state else None)
    config = configure_for(game, merged)
    method = find_method(game, config)
    if state and game.name != state.game.name:
        raise changed(folder, "game", state.game.name, game.name)
    for key, shape in (("teacher", config.teacher.hidden), ("student", config.student.hidden)):
        if shape is not None:
            check_hidden(shape, f"{key}.hidden")
    default = next(iter(game.encoders))
    if config.recipe == "articles":
        if not game.articles:
            raise UserError(f"recipe=articles needs the key `articles` in {game.name}.yaml.")
        default = game.articles.encoder
    default = state.encoder.name if state else default
    encoder = (config.encoder or default).lower()
    game.encoder(encoder)  # Raises UserError if the game has no such input set.
    device = config.device if cluster_address(config.cluster) else choose_device(config.device)
    _compile_and_check(game, encoder)

    if state:
        require_the_same_run(game, encoder, config, folder, state)
    origin = origin_of(game, config, folder, state)
    if (
        origin
        and origin.encoder in game.encoders
        and not (state or config.encoder or config.recipe == "articles")
    ):
        encoder = origin.encoder
    if lacks_its_password(config.reference):
        raise UserError(
            f"A run stores no password. Give reference={config.reference} again, whole."
        )
    reference = find_player(game, config.reference)
    if reference.outside:
        _try_out(game, reference)
    plan = Plan(
        config=config,
        overrides=kept_overrides(merged, config, game, folder),
        folder=folder,
        game=game,
        method=method,
        encoder=encoder,
        reference=reference,
        device=device,
        origin=origin,
    )
    if not state:
        hidden = plan.teacher_shape(config.cores or available_cores())
        require_size(load_inputs(game, encoder), hidden)
    method.require_game()
    if load_inputs(game, encoder).patterns and method.kind != BOT_KIND:
        raise UserError(f"method={config.method} cannot learn the pattern tables of {encoder}.")
    if plan.makes_bot:
        _require_room(plan)
    if origin and origin.teacher and origin.teacher.net.architecture.kind != method.kind:
        raise UserError(f"from={config.from_} was not trained with method={config.method}.")
    return plan


def named_game(config: Config, existing: Folder | None = None) -> Game:
    """Return the game that `game=` names, or else that of the existing run or of `from=`."""
    if config.game is not None:
        return find_game(config.game)
    folder = existing or (config.from_ and origin_run(config.from_))
    if not folder:
        raise UserError(f"Name a game with game=NAME. Choose from: {', '.join(game_names())}.")
    state = RunState.read(folder)
    named = str(configure(state.overrides).game)
    if named in game_names() or Path(named).is_file():
        return find_game(named)
    # The run has moved to another machine, so use its own copy of the game.
    header, settings = (f"game/{state.game.name}.{ending}" for ending in ("hpp", "yaml"))
    return Game.of(Path(folder.at(header)), *(folder.read(n).decode() for n in (header, settings)))


def _compile_and_check(game: Game, encoder: str) -> None:
    """Compile the rules and the inputs, and give a user's game a short check.

    A broken game would train badly, or crash a worker.
    """
    with ThreadPoolExecutor() as pool:
        rules = pool.submit(load_rules, game)
        inputs = pool.submit(load_inputs, game, encoder)
        if not game.built_in:
            _check_once(game)
        rules.result()
        inputs.result()


@cache
def _check_once(game: Game) -> None:
    for note in check_game(game, games=200, seconds=1, seed=1, sanitize=False).notes:
        logging.getLogger(__name__).warning(note)


def _require_room(plan: Plan) -> None:
    """Raise UserError if even the smallest bot would exceed export.limit."""
    game, config = plan.game, plan.config
    encoder, hidden = plan.student_encoder, config.student.hidden
    if plan.articles:
        encoder, hidden = plan.articles.encoder, plan.articles.hidden
    require_size(load_inputs(game, encoder), hidden or [NARROWEST])
    least = least_limit(game, encoder, hidden or [NARROWEST])
    if least > config.export.limit:
        bot = f"No bot with hidden layers {hidden}" if hidden else "No bot"
        raise UserError(
            f"{bot} fits export.limit={config.export.limit}. The smallest needs {least}."
        )


def _try_out(game: Game, reference: Player) -> None:
    """Raise UserError if the reference forfeits both of two trial games."""
    match = Match(game, reference, RandomPlayer(game), Limit(ms=1))
    faults = play_match(match, 2, 1, on_threads(1)).forfeits(0)
    if len(faults) == 2:
        raise UserError(f"The reference {reference.label} cannot play {game.name}. {faults[0]}")
