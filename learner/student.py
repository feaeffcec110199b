"""Teach one net what another knows, whatever their input sets and shapes."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import VALUE_SCALE, Layers
from pocketzero.engine.network import Network
from pocketzero.engine.sharing import Sharing
from pocketzero.engine.states import States
from pocketzero.learner.model import Weights, initial_weights
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.reshape import reshaped
from pocketzero.learner.squeeze import Fits, Squeeze
from pocketzero.learner.trainer import PROBE, Trainer, falling_rate, finite
from pocketzero.learner.window import Window

GAME_PASSES = 8  # With no teacher to label new positions, more would learn the games by heart.
TAUGHT_DECAY = 0.01  # A teacher's values have no noise that a net could learn by heart.
VISITED_PER_SEARCH = 16
STAGES = 12  # Of fitting a size. The later half of them freeze rows.
FEWEST_STEPS = 2 * STAGES


@dataclass(frozen=True)
class Lesson:
    """Games, the teacher if there is one, and how long to learn: until either limit."""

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
    lesson: Lesson,
    fits: Fits | None = None,
) -> Layers:
    """With `fits`, which needs a CPU, the net is as exact as that allows."""
    began, random = time.monotonic(), np.random.default_rng(lesson.seed)
    teacher, recipe, window = lesson.teacher, lesson.recipe, lesson.window
    start: Weights = initial_weights(inputs, hidden, lesson.seed, sharing=sharing)
    rate = recipe.rate
    if teacher and teacher.inputs.name == inputs.name:
        probe = window.sample(random, PROBE, len(window))[0]
        start, rate = reshaped(inputs, teacher.layers, start, sharing, probe), 0.75 * rate
    decay = TAUGHT_DECAY if teacher else recipe.decay
    trainer = Trainer(inputs, start, lesson.device, decay, sharing=sharing)
    squeeze = fits and Squeeze(trainer, fits, recipe.batch)
    stage, progress = 0, 0.0
    for done, (states, targets) in enumerate(_examples(lesson, random), 1):
        trainer.set_pace(falling_rate(rate, progress) * min(1, done / 20), done / 30)
        error = trainer.step(trainer.batch(states, targets, random))
        progress = max(done / lesson.steps, (time.monotonic() - began) / lesson.seconds)
        if (progress := min(progress, done / FEWEST_STEPS)) >= 1:
            break
        if squeeze and progress > (stage + 1) / (STAGES + 1):
            stage = int(progress * (STAGES + 1))
            squeeze.stage(finite(error), frozen=max(0, 2 * stage / STAGES - 1))
    loss = finite(error)
    return squeeze.finish(loss) if squeeze else trainer.layers()


def _examples(
    lesson: Lesson, random: np.random.Generator
) -> Iterator[tuple[States, NDArray[np.float32]]]:
    """With a teacher, half of each batch is what its searches from the games look at."""
    teacher, window, half = lesson.teacher, lesson.window, lesson.recipe.batch // 2
    while not lesson.cancelled.is_set():
        states, targets = window.sample(random, lesson.recipe.batch, len(window))
        if teacher:
            roots = states[: math.ceil(half / VISITED_PER_SEARCH)]
            states[:half] = teacher.visited(roots, VISITED_PER_SEARCH, int(random.integers(2**63)))[
                :half
            ]
            targets = np.array(teacher.values(states) / VALUE_SCALE, np.float32)
        yield states, targets
    raise InterruptedError
