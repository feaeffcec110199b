"""The learner's settings, in a module that can be imported without torch."""

from dataclasses import dataclass

from pocketzero.engine.definition.game import Game
from pocketzero.errors import UserError


class Diverged(UserError):
    pass


@dataclass(frozen=True)
class Recipe:
    """conf/schema.py explains these."""

    batch: int
    rate: float
    decay: float
    reuse: float
    horizon: float
    window_share: float
    window_megabytes: float
    share: bool


@dataclass(frozen=True)
class QRecipe:
    """What Q-learning needs besides."""

    target_steps: int
    discount: float
    threads: int  # That work out targets.


@dataclass(frozen=True)
class LearnerSetup:
    """What a learner of any method is made from."""

    game: Game
    encoder: str
    hidden: list[int]
    recipe: Recipe
    device: str
    seed: int
