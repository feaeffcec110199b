"""The learner's settings, in a module that can be imported without torch."""

import math
from dataclasses import dataclass

from pocketzero.engine.definition.game import Game
from pocketzero.errors import UserError


class Diverged(UserError):
    """The loss or a weight is no longer a finite number."""


@dataclass(frozen=True)
class Recipe:
    """The hyperparameters of every learning method. conf/schema.py has their defaults."""

    batch: int  # Positions in a gradient step.
    rate: float  # AdamW's learning rate at the start of a run.
    decay: float  # AdamW's weight decay.
    reuse: float  # Positions learned per position played.
    horizon: float  # The lambda of TD(lambda): 0 learns search values, and 1 learns results.
    window_share: float  # Batches come from this newest share of all positions.
    window_megabytes: float  # The memory limit of the replay window.
    share: bool  # Whether input weights are tied across symmetries and built from factors.


@dataclass(frozen=True)
class QRecipe:
    """The additional hyperparameters of Q-learning."""

    target_steps: int  # Steps for which the target networks stay frozen.
    discount: float  # The discount factor per ply.
    threads: int  # The number of threads that compute Bellman targets.


@dataclass(frozen=True)
class Pacing:
    """How one training round is paced."""

    progress: float  # How far the learning rate has decayed, from 0 to 1.
    seconds: float = math.inf  # The round's time limit.
    memory: float = 0.2  # The running average of a value net spans this share of its steps.
    checks: bool = True  # Whether it measures the fresh loss and the units anew, and revives any.


@dataclass(frozen=True)
class LearnerSetup:
    """The arguments from which a learner of any method is built."""

    game: Game
    encoder: str
    hidden: list[int]
    recipe: Recipe
    device: str
    seed: int
    threads: int = 1  # On a CPU. Each adds a batch to every step of a value net.
