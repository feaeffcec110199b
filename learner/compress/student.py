"""Teach one net what another knows, whatever their input sets and shapes."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from torch import Tensor

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import VALUE_SCALE, Layers
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.compress.squeeze import Fits, Squeeze
from pocketzero.learner.data.batches import Batch, Examples, bundles
from pocketzero.learner.data.window import Window
from pocketzero.learner.models.model import Weights, initial_weights
from pocketzero.learner.models.reshape import reshaped
from pocketzero.learner.optimising.generating import value_trainer
from pocketzero.learner.optimising.trainer import PROBE, falling_rate, finite
from pocketzero.learner.recipe import Recipe

# The most passes over the games with no teacher to label new positions. More would overfit.
GAME_PASSES = 8
TAUGHT_DECAY = 0.01  # The weight decay under a teacher, whose values have no noise to overfit.
VISITED_PER_SEARCH = 16  # Training positions taken from each of the teacher's searches.
STAGES = 12  # The stages of fitting a net to a size. The later half of them freeze rows.
FEWEST_BUNDLES = 2 * STAGES

Labeller = Callable[[Tensor, Tensor], Tensor]  # Maps the student's inputs and heads to targets.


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
    labeller: Labeller | None = None  # Its values replace those of the teacher and the games.
    cancelled: threading.Event = field(default_factory=threading.Event)


def train_student(
    inputs: Inputs,
    hidden: Sequence[int],
    sharing: Sharing,
    job: DistillationJob,
    fits: Fits | None = None,
) -> Layers:
    """Train a net on the job, and return it in the engine's integers.

    With `fits`, the first layer is rounded as finely as `fits` allows. Raise InterruptedError if
    the job is cancelled.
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
    decay = TAUGHT_DECAY if teacher or job.labeller else recipe.decay
    trainer = value_trainer(inputs, hidden, start, job.device, decay, sharing)
    squeeze = Squeeze(trainer, fits, recipe.batch) if fits else None
    stage = 0
    progress = 0.0
    with bundles(inputs, partial(_examples, job), recipe.batch, job.device, random) as stream:
        for count, bundle in enumerate(stream, 1):
            if job.cancelled.is_set():
                raise InterruptedError
            length = len(bundle[0])
            done = count * length
            warm_up = min(1, count / 20)
            trainer.set_rate(falling_rate(rate, progress) * warm_up, memory=done / 30)
            error = trainer.learn(_relabelled(bundle, job.labeller)) / length
            progress = max(done / job.steps, (time.monotonic() - began) / job.seconds)
            progress = min(progress, count / FEWEST_BUNDLES)
            if progress >= 1:
                break
            if squeeze and progress > (stage + 1) / (STAGES + 1):
                stage = int(progress * (STAGES + 1))
                squeeze.stage(finite(error), frozen=max(0, 2 * stage / STAGES - 1))
    loss = finite(error)
    return squeeze.finish(loss) if squeeze else trainer.layers()


def _relabelled(bundle: Batch, labeller: Labeller | None) -> Batch:
    if not labeller:
        return bundle
    active, heads, _ = bundle
    return active, heads, labeller(active.flatten(0, 1), heads.flatten()).view(heads.shape)


def _examples(job: DistillationJob, random: np.random.Generator, count: int) -> Examples:
    """Draw positions with their targets.

    A teacher labels every position, and half of them are then positions that its searches from the
    games visit.
    """
    states, targets = job.window.sample(random, count, len(job.window))
    if teacher := job.teacher:
        replaced = states[::2]
        roots = replaced[: math.ceil(len(replaced) / VISITED_PER_SEARCH)]
        seed = int(random.integers(2**63))
        replaced[:] = teacher.visited(roots, VISITED_PER_SEARCH, seed)[: len(replaced)]
        targets = np.array(teacher.values(states) / VALUE_SCALE, np.float32)
    return states, targets
