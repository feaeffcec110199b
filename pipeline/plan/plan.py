"""A run's settings, with those filled in that depend on its game, its time and the machine."""

import math
from dataclasses import asdict, dataclass

from pocketzero.arena.book.graph import common_setups
from pocketzero.arena.nets import net_player, new_net, open_net
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.seats import Player
from pocketzero.conf.schema import Config
from pocketzero.cores import available_cores
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.settings import Articles
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import Nets
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules.files import read_games, read_starts
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError
from pocketzero.learner.recipe import Recipe
from pocketzero.paths import user_path
from pocketzero.pipeline.methods.base import Method
from pocketzero.pipeline.plan.origin import Origin
from pocketzero.pipeline.plan.provenance import trainings_of, with_trainings
from pocketzero.pipeline.plan.schedule import Terms, affordable_ms, with_interim_bots
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import Architecture, NetFile
from pocketzero.storage.run import RunState

DEFAULT_MINUTES = 5.0
BOT_KIND = "value"
CORES_A_THREAD = 3  # That one of the learner's threads keeps up with, itself included.
MOST_LEARNER_THREADS = 8
GENERATED_ROUND = 1.0  # Seconds. A worker must fill the pattern tables of each net that it gets.
NARROWEST = 4  # Hidden units of the smallest student, which sets the lowest size limit.
SECONDS_PER_COUNTED_ITERATION = (
    10  # What `iterations=N` is taken to cost, as for the teacher's size.
)


@dataclass(frozen=True)
class Plan:
    """A run's resolved settings, with its folder, its game and its learning method."""

    config: Config
    overrides: list[str]  # All that the user has given for this run, now or before.
    folder: Folder
    game: Game
    method: Method
    encoder: str
    reference: Player
    device: str  # On a cluster, this stays `auto` until the cluster is joined.
    origin: Origin | None  # None without `from=`, or once the run holds its own copy.

    @property
    def seconds(self) -> float:
        """Return the whole run's seconds, or infinity if the run counts iterations."""
        if self.config.iterations:
            return math.inf
        return 60 * (self.config.minutes or DEFAULT_MINUTES)

    def terms(self) -> Terms:
        """Return what the schedule of this run depends on."""
        has_bot = run.present_bot(self.folder) is not None
        book = self.config.book.share * self._nominal_seconds if self.makes_book else 0
        terms = Terms(self.seconds, self.makes_bot, has_bot, self.reference.outside, book)
        return with_interim_bots(terms, every=60 * self.config.export.every_minutes)

    @property
    def articles(self) -> Articles | None:
        """Return the net that the game's articles describe if recipe=articles, or else None."""
        return self.game.articles if self.config.recipe == "articles" else None

    @property
    def makes_bot(self) -> bool:
        """Say whether the run ends in a bot, which holds a value net and needs an arena."""
        return self.game.arena and self.method.kind == BOT_KIND

    @property
    def makes_book(self) -> bool:
        """Say whether the run ends in a bot whose games begin alike often enough for a book."""
        return self.makes_bot and bool(common_setups(self.game))

    @property
    def shortest_round(self) -> float:
        """Return the fewest seconds for which self-play keeps one net."""
        has_patterns = load_inputs(self.game, self.encoder).patterns
        return max(self.method.shortest_round, GENERATED_ROUND if has_patterns else 0)

    def start_positions(self) -> list[Position]:
        """Read the user's positions for self-play to begin in."""
        name = self.config.selfplay.start_positions
        if not name:
            return []
        if self.method.kind != BOT_KIND:
            raise UserError(f"method={self.config.method} takes no selfplay.start_positions.")
        path = user_path(name).absolute()
        if not path.exists():
            raise UserError(f"{path} is missing. selfplay.start_positions=null trains without it.")
        return read_starts(load_rules(self.game), str(path))

    def brought_games(self) -> list[Position]:
        """Read the user's games for the book to learn from."""
        name = self.config.book.games
        return read_games(load_rules(self.game), str(user_path(name).absolute())) if name else []

    @property
    def recipe(self) -> Recipe:
        return Recipe(**asdict(self.config.learner))

    @property
    def student_encoder(self) -> str:
        return (self.config.student.encoder or self.encoder).lower()

    def core_minutes(self, cores: int) -> float:
        """Return the run's compute budget, which sizes the teacher and the self-play search."""
        return (1 if self.config.iterations else cores) * self._nominal_seconds / 60

    @property
    def _nominal_seconds(self) -> float:
        """Return the run's seconds, or what its counted iterations are taken to cost."""
        iterations = self.config.iterations
        return iterations * SECONDS_PER_COUNTED_ITERATION if iterations else self.seconds

    def teacher_shape(self, cores: int) -> list[int]:
        """Return the teacher's hidden layers.

        Unless the user chose them, they are as wide as the run can afford. If the input set is
        unchanged, they are at least as wide as the origin's teacher.
        """
        if self.articles:
            return self.config.teacher.hidden or self.articles.hidden
        shapes = self.game.encoder(self.encoder).teacher
        hidden = shapes[max(cost for cost in shapes if cost <= self.core_minutes(cores))]
        old = self.origin.teacher if self.origin else None
        if old and old.net.encoder.name == self.encoder:
            hidden = max(old.hidden, hidden, key=lambda shape: shape[0])
        return self.config.teacher.hidden or hidden

    def learner_threads(self, cores: int) -> int:
        """Return the threads of a learner on this machine's CPU, when so many cores play.

        A counted run has one, so that its seed gives the same net on any number of cores.
        """
        if self.config.iterations:
            return 1
        return min(math.ceil(cores / CORES_A_THREAD), MOST_LEARNER_THREADS, available_cores())

    def style(self, cores: int) -> SelfPlayStyle:
        """Return the self-play settings for this many cores.

        Larger budgets search deeper. So do more cores than the learner could keep up with.
        """
        crowd = 1 if self.config.iterations else cores / (CORES_A_THREAD * MOST_LEARNER_THREADS)
        evals = self.game.selfplay_evals * max(1, crowd, (self.core_minutes(cores) / 20) ** 0.4)
        chosen = self.config.selfplay
        return SelfPlayStyle(
            evals=chosen.evals or round(evals),
            opening_plies=chosen.opening_plies,
            temperature=chosen.temperature,
            side_games=chosen.side_games,
            side_plies=chosen.side_plies,
            start_share=chosen.start_share,
        )

    def match_ms(self, core_seconds: float, games: int) -> float:
        """Return the time a move for a match that measures a student in about so many games."""
        longest = self.config.export.ms or self.game.clock.thinking_ms
        return affordable_ms(core_seconds, games, longest)

    def player(
        self, hidden: list[int], nets: Nets, origin: str, encoder: str | None = None
    ) -> NetPlayer:
        """Return a player for new nets of this run's method. `origin` goes into its label."""
        architecture = Architecture(self.method.kind, hidden)
        settings = self.method.net_settings()
        net = new_net(self.game, encoder or self.encoder, architecture, nets, settings)
        return net_player(self.game, net, origin)

    def stored_player(self, iteration: int) -> NetPlayer:
        """Return the player of an iteration's net, with the run's present settings."""
        stored = NetFile.read(self.folder, run.net_name(iteration))
        return self.player(stored.architecture.hidden, stored.nets, f"net {iteration}")

    def teacher(self, state: RunState) -> NetPlayer:
        """Return the run's best net. Until the run has trained, that is what `from=` gave."""
        if state.iteration:
            return with_trainings(self.stored_player(state.best), trainings_of(self.folder, state))
        return open_net(self.game, self.folder, run.ORIGIN)

    def publish_teacher(self, state: RunState) -> None:
        """Copy the best net to the top of the run folder, where players look for a trained one."""
        if state.is_trained:
            self.folder.write(run.TEACHER, self.teacher(state).net.encode())
