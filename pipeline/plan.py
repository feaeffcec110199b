"""A run's settings, with those filled in that depend on its game, its time and the machine."""

import math
from dataclasses import asdict, dataclass

from pocketzero.arena.nets import net_player, new_net
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.seats import Player
from pocketzero.conf.schema import Config
from pocketzero.engine.brains import load_brain_shape
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Nets
from pocketzero.engine.network import load_shape
from pocketzero.engine.records import SelfPlayStyle
from pocketzero.engine.rows import load_kernels
from pocketzero.engine.settings import Articles
from pocketzero.engine.sharing import sharing_for
from pocketzero.learner.recipe import QRecipe, Recipe
from pocketzero.pipeline.origin import Origin
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile
from pocketzero.storage.run import RunState

DEFAULT_MINUTES = 5.0
ITERATIONS = 36  # What a timed run aims for, with iterations of a length in this range:
SHORTEST, LONGEST = 3.0, 120.0
MOST_ITERATIONS = 500  # They get longer still in a run of days, whose record so stays small.
NARROWEST = 4  # The units of the student that the lowest limit allows.
SECONDS_PER_COUNTED_ITERATION = 10  # What `iterations=N` is taken to cost when sizing the teacher.


@dataclass(frozen=True)
class Plan:
    config: Config
    overrides: list[str]  # All that the user has given for this run, now or before.
    folder: Folder
    game: Game
    encoder: str
    reference: Player
    device: str  # On a cluster it stays `auto` until that is joined.
    origin: Origin | None  # Until the run holds its own copy.

    @property
    def seconds(self) -> float:
        """The whole run's. Infinite when it counts iterations."""
        if self.config.iterations:
            return math.inf
        return 60 * (self.config.minutes or DEFAULT_MINUTES)

    @property
    def iteration_seconds(self) -> float:
        return max(
            min(self.seconds / ITERATIONS, LONGEST), SHORTEST, self.seconds / MOST_ITERATIONS
        )

    @property
    def has_brains(self) -> bool:
        return self.config.method == "q"

    @property
    def articles(self) -> Articles | None:
        """The net to make, with recipe=articles."""
        return self.game.articles if self.config.recipe == "articles" else None

    @property
    def makes_bot(self) -> bool:
        return self.game.arena and not self.has_brains

    def q_recipe(self, cores: int) -> QRecipe | None:
        q = self.config.q
        return QRecipe(q.target_steps, q.discount, min(cores, 16)) if self.has_brains else None

    @property
    def recipe(self) -> Recipe:
        return Recipe(**asdict(self.config.learner))

    @property
    def search(self) -> dict[str, float]:
        """The constants that were chosen in place of the game's. Brains keep their temperature."""
        if self.has_brains:
            return {"temperature": self.config.selfplay.temperature}
        return {name: v for name, v in asdict(self.config.search).items() if v is not None}

    @property
    def student_encoder(self) -> str:
        return (self.config.student.encoder or self.encoder).lower()

    def core_minutes(self, cores: int) -> float:
        if self.config.iterations:
            return self.config.iterations * SECONDS_PER_COUNTED_ITERATION / 60
        return cores * self.seconds / 60

    def teacher_shape(self, cores: int) -> list[int]:
        """Unless the user chose one, as wide as the run can afford, or as its origin is."""
        if self.articles:
            return self.config.teacher.hidden or self.articles.hidden
        shapes = self.game.encoder(self.encoder).teacher
        hidden = shapes[max(cost for cost in shapes if cost <= self.core_minutes(cores))]
        if (old := self.origin and self.origin.teacher) and old.net.encoder.name == self.encoder:
            hidden = max(old.hidden, hidden, key=lambda shape: shape[0])
        return self.config.teacher.hidden or hidden

    def compile(self, hidden: list[int]) -> None:
        """What the workers and the learner on this machine will need."""
        (load_brain_shape if self.has_brains else load_shape)(self.game, self.encoder, *hidden)
        shares = self.recipe.share and not self.has_brains
        sharing = sharing_for(load_inputs(self.game, self.encoder), hidden[0], shares)
        load_kernels(hidden[0], hidden[0] // sharing.blocks)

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

    def player(self, nets: Nets, origin: str, encoder: str | None = None) -> NetPlayer:
        net = new_net(self.game, encoder or self.encoder, nets, self.search)
        return net_player(self.game, net, origin)

    def stored_player(self, iteration: int) -> NetPlayer:
        nets = NetFile.read(self.folder, run.net_name(iteration)).nets
        return self.player(nets, f"net {iteration}")

    def publish_teacher(self, state: RunState) -> None:
        """Copy the best net to the top of the run folder, where players look for a trained one."""
        if state.is_trained:
            self.folder.write(run.TEACHER, self.stored_player(state.best).net.encode())
