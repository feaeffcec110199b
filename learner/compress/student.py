"""Teach one net what another knows, whatever their input sets and shapes."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import VALUE_SCALE, Layers
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.engine.rules.states import States
from pocketzero.learner.compress.squeeze import Fits, Squeeze
from pocketzero.learner.data.window import Window
from pocketzero.learner.models.model import Weights, initial_weights
from pocketzero.learner.models.reshape import reshaped
from pocketzero.learner.optimising.trainer import PROBE, Trainer, falling_rate, finite
from pocketzero.learner.recipe import Recipe

# The most passes over the games with no teacher to label new positions. More would overfit.
GAME_PASSES = 8
TAUGHT_DECAY = 0.01  # The weight decay under a teacher, whose values have no noise to overfit.
VISITED_PER_SEARCH = 16  # Training positions taken from each of the teacher's searches.
STAGES = 12  # The stages of fitting a net to a size. The later half of them freeze rows.
FEWEST_STEPS = 2 * STAGES


@dataclass(frozen=True)
class DistillationJob:
    """The games and the optional teacher to learn from, until `steps` or `seconds` run out."""

    teacher: Network | None
    window: Window
    recipe: Recipe
    device: str
    seed: int
    steps: float = math.inf
    seconds: float = math.inf
    cancelled: threading.Event = field(default_factory=threading.Event)


def train_student(
    inputs: Inputs,
    hidden: Sequence[int],
    sharing: Sharing,
    job: DistillationJob,
    fits: Fits | None = None,
) -> Layers:
    """Train a net on the job, and return it in the engine's integers.

    With `fits`, which needs a CPU, the first layer is rounded as finely as `fits` allows. Raise
    InterruptedError if the job is cancelled.
    """
    began = time.monotonic()
    random = np.random.default_rng(job.seed)
    teacher, recipe, window = job.teacher, job.recipe, job.window
    start: Weights = initial_weights(inputs, hidden, job.seed, sharing=sharing)
    rate = recipe.rate
    if teacher and teacher.inputs.name == inputs.name:
        probe = window.sample(random, PROBE, len(window))[0]
        start = reshaped(inputs, teacher.hidden, teacher.layers, hidden, start, sharing, probe)
        rate *= 0.75
    decay = TAUGHT_DECAY if teacher else recipe.decay
    trainer = Trainer(inputs, hidden, start, job.device, decay, sharing=sharing)
    squeeze = Squeeze(trainer, fits, recipe.batch) if fits else None
    stage = 0
    progress = 0.0
    for done, (states, targets) in enumerate(_examples(job, random), 1):
        warm_up = min(1, done / 20)
        trainer.set_rate(falling_rate(rate, progress) * warm_up, memory=done / 30)
        error = trainer.step(trainer.batch(states, targets, random))
        progress = max(done / job.steps, (time.monotonic() - began) / job.seconds)
        progress = min(progress, done / FEWEST_STEPS)
        if progress >= 1:
            break
        if squeeze and progress > (stage + 1) / (STAGES + 1):
            stage = int(progress * (STAGES + 1))
            squeeze.stage(finite(error), frozen=max(0, 2 * stage / STAGES - 1))
    loss = finite(error)
    return squeeze.finish(loss) if squeeze else trainer.layers()


def _examples(
    job: DistillationJob, random: np.random.Generator
) -> Iterator[tuple[States, NDArray[np.float32]]]:
    """Yield batches of positions and targets until the job is cancelled.

    A teacher labels every position, and half of each batch is then positions that its searches from
    the games visit.
    """
    teacher, window = job.teacher, job.window
    half = job.recipe.batch // 2
    while not job.cancelled.is_set():
        states, targets = window.sample(random, job.recipe.batch, len(window))
        if teacher:
            roots = states[: math.ceil(half / VISITED_PER_SEARCH)]
            seed = int(random.integers(2**63))
            states[:half] = teacher.visited(roots, VISITED_PER_SEARCH, seed)[:half]
            targets = np.array(teacher.values(states) / VALUE_SCALE, np.float32)
        yield states, targets
    raise InterruptedError
