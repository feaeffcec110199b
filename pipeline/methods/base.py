"""What the pipeline asks of a learning method."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from pocketzero.conf.schema import Config
from pocketzero.engine.definition.game import Game
from pocketzero.engine.play.searcher import UNLIMITED
from pocketzero.learner.recipe import LearnerSetup
from pocketzero.storage.nets import NetFile
from pocketzero.storage.records import LearningRecord

if TYPE_CHECKING:  # It imports torch, which only the learner's own process needs.
    from pocketzero.learner.methods.base import Learner

LearnerFactory = Callable[[LearnerSetup], "Learner"]


@dataclass(frozen=True)
class Method(ABC):
    """A method for one run. It travels to other processes, so it holds only plain data."""

    game: Game
    config: Config

    kind: ClassVar[str]  # The architecture of its nets, as arena/architectures.py names it.
    shortest_round: ClassVar[float]  # Seconds. In less, a round's fixed costs would weigh too much.

    @abstractmethod
    def net_settings(self) -> dict[str, float]:
        """Return the settings that its nets play with, which their files store."""

    @abstractmethod
    def compile(self, encoder: str, hidden: list[int]) -> None:
        """Compile what the workers and the learner on this machine will need."""

    @abstractmethod
    def learner_factory(self, cores: int, last_net: NetFile | None) -> LearnerFactory:
        """Return the function that makes its learner. It is sent to the learner's process.

        `last_net` is the newest net of a run that continues.
        """

    def require_game(self) -> None:  # noqa: B027
        """Raise UserError if the game lacks a member that the method needs."""

    def shard_positions(self, seconds: float, last: LearningRecord | None) -> int:
        """Return the most positions that a shard may hold, if the learner has `seconds` for it.

        `last` is the learner's latest record. Most methods learn faster than they play, and need
        no limit.
        """
        return UNLIMITED

    def plays_against_random(self, progress: float) -> bool:
        """Say whether one seat moves at random, this far through a run that began untrained."""
        return False
