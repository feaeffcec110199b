"""The learner's settings, in a module that can be imported without torch."""

from dataclasses import dataclass

from pocketzero import UserError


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
