"""Check a run's settings before any long work, and fill in those that depend on the machine."""

import math
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass

from pocketzero import UserError
from pocketzero.arena.lookup import find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.nets import net_player, new_net, require_match
from pocketzero.arena.players import NetPlayer, Player, RandomPlayer
from pocketzero.conf.compose import configure, merge
from pocketzero.conf.schema import Config
from pocketzero.engine.game import Game, find_game, game_names
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Layers, check_hidden
from pocketzero.engine.network import SelfPlayStyle
from pocketzero.engine.player import Limit
from pocketzero.engine.rules import load_rules
from pocketzero.export.source import widest_fit
from pocketzero.learner.device import choose_device
from pocketzero.learner.recipe import Recipe
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

DEFAULT_MINUTES = 5.0
SECONDS_PER_COUNTED_ITERATION = 10  # What `iterations=N` is taken to cost when sizing the teacher.


@dataclass(frozen=True)
class Plan:
    config: Config
    overrides: list[str]  # All that the user has given for this run, now or before.
    folder: Folder
    game: Game
    encoder: str
    reference: Player
    device: str

    @property
    def seconds(self) -> float:
        """The whole run's. Infinite when it counts iterations."""
        if self.config.iterations:
            return math.inf
        return 60 * (self.config.minutes or DEFAULT_MINUTES)

    @property
    def recipe(self) -> Recipe:
        return Recipe(**asdict(self.config.learner))

    def core_minutes(self, cores: int) -> float:
        if self.config.iterations:
            return self.config.iterations * SECONDS_PER_COUNTED_ITERATION / 60
        return cores * self.seconds / 60

    def teacher_shape(self, cores: int) -> list[int]:
        shapes = self.game.encoder(self.encoder).teacher
        affordable = max(cost for cost in shapes if cost <= self.core_minutes(cores))
        return self.config.teacher.hidden or shapes[affordable]

    def student_shape(self, teacher: Sequence[int]) -> list[int]:
        """Unless the user chose one, the teacher's shape as far as the game and the limit allow."""
        widest = self.game.encoder(self.encoder).student
        natural = [min(pair) for pair in zip(teacher, widest, strict=False)]
        wanted = self.config.student.hidden or natural
        return widest_fit(self.game, self.encoder, wanted, self.config.export.limit)

    def style(self, cores: int) -> SelfPlayStyle:
        """Longer runs search deeper. So do more cores, or one learner could not keep up."""
        crowd = 1 if self.config.iterations else cores / 2
        evals = self.game.selfplay_evals * max(1, crowd, (self.core_minutes(cores) / 20) ** 0.4)
        chosen = self.config.selfplay
        return SelfPlayStyle(
            evals=chosen.evals or round(evals),
            opening_plies=chosen.opening_plies,
            temperature=chosen.temperature,
            side_games=chosen.side_games,
            side_plies=chosen.side_plies,
        )

    def player(self, layers: Layers, origin: str) -> NetPlayer:
        search = {name: v for name, v in asdict(self.config.search).items() if v is not None}
        return net_player(self.game, new_net(self.game, self.encoder, layers, search), origin)


def locate(overrides: Sequence[str]) -> Folder:
    config = configure(overrides)
    if config.run.dir is None:
        return Folder.local(f"runs/{_game(config).name}")
    if "://" in config.run.dir:
        raise UserError(f"run.dir must be a local folder, not '{config.run.dir}'.")
    return Folder.local(config.run.dir)


def make_plan(overrides: Sequence[str], folder: Folder, state: RunState | None) -> Plan:
    """A run that continues keeps its earlier settings, unless `overrides` changes them."""
    merged = merge(state.overrides if state else [], overrides)
    config = configure(merged)
    game = _game(config)
    if state and game.name != state.game.name:
        raise _changed(folder, "game", state.game.name, game.name)
    encoder = (
        config.encoder or (state.encoder.name if state else next(iter(game.encoders)))
    ).lower()
    game.encoder(encoder)
    for key, shape in (("teacher", config.teacher.hidden), ("student", config.student.hidden)):
        if shape is not None:
            check_hidden(shape, f"{key}.hidden")
    device = choose_device(config.device)
    with ThreadPoolExecutor() as pool:  # Compile side by side.
        rules = pool.submit(load_rules, game)
        load_inputs(game, encoder)
        rules.result()
    if state:
        if encoder != state.encoder.name:
            raise _changed(folder, "encoder", state.encoder.name, encoder)
        if config.teacher.hidden not in (None, state.hidden):
            raise _changed(folder, "teacher.hidden", state.hidden, config.teacher.hidden)
        require_match(game, state.game, state.encoder, folder.path)
    reference = find_player(game, config.reference)
    if reference.outside:
        _try_out(game, reference)
    # A run can move, and an address with a password in it is not written down.
    kept = [text for text in merged if not re.match(r"\+*(run\.dir=|tracking\.uri=.*@)", text)]
    plan = Plan(config, kept, folder, game, encoder, reference, device)
    plan.student_shape(state.hidden if state else plan.teacher_shape(config.cores or 1))
    return plan


def read_state(folder: Folder) -> RunState | None:
    return RunState.read(folder) if folder.has(run.STATE) else None


def _game(config: Config) -> Game:
    if config.game is None:
        raise UserError(f"Name a game with game=NAME. Choose from: {', '.join(game_names())}.")
    return find_game(config.game)


def _try_out(game: Game, reference: Player) -> None:
    match = Match(game, reference, RandomPlayer(game), Limit(ms=1))
    if len(faults := play_match(match, 2, 1, on_threads(1)).forfeits(0)) == 2:
        raise UserError(f"The reference {reference.label} cannot play {game.name}. {faults[0]}")


def _changed(folder: Folder, key: str, old: object, new: object) -> UserError:
    return UserError(
        f"{folder.path} is a run with {key}={old}, and cannot continue with {key}={new}. "
        "Choose another run.dir."
    )
