"""Teach one net what another knows, whatever their input sets and shapes."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import VALUE_SCALE, Layers
from pocketzero.engine.network import Network
from pocketzero.engine.rules import load_rules
from pocketzero.learner.model import Weights, initial_weights
from pocketzero.learner.quantise import to_integers
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.reshape import reshaped
from pocketzero.learner.trainer import PROBE, Trainer, falling_rate, finite
from pocketzero.learner.window import Window

ROUND_FROM = 0.8  # The share of the training after which the weights are on their grid.
TEACHER_SHARE = 0.5  # In a played position. The rest is the target from its game.

# A net's step between input weights, and the most steps that a weight may have.
Grid = Callable[[Layers], tuple[int, int]]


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


def train_student(
    inputs: Inputs, hidden: Sequence[int], lesson: Lesson, grid: Grid | None = None
) -> Layers:
    """Half of each batch lies one random move beside the games, where a search also looks."""
    began, random = time.monotonic(), np.random.default_rng(lesson.seed)
    rules, teacher, window = load_rules(inputs.game), lesson.teacher, lesson.window
    start: Weights = initial_weights(inputs, hidden, lesson.seed)
    rate = lesson.recipe.rate
    if teacher and teacher.inputs.name == inputs.name:
        probe = window.sample(random, PROBE, len(window))[0]
        start, rate = reshaped(inputs, teacher.layers, start, probe), rate / 2
    trainer = Trainer(inputs, start, lesson.device, lesson.recipe.decay)
    done, progress, half = 0, 0.0, lesson.recipe.batch // 2
    while progress < 1:
        if grid and progress > ROUND_FROM:
            trainer.set_grid(*grid(to_integers(trainer.weights)))
            grid = None
        states, targets = window.sample(random, lesson.recipe.batch, len(window))
        if teacher:
            states[:half] = rules.wander(states[:half], int(random.integers(2**63)))
            values = np.array(teacher.values(states) / VALUE_SCALE, np.float32)
            values[half:] += (1 - TEACHER_SHARE) * (targets[half:] - values[half:])
            targets = values
        done += 1
        batch = trainer.batch(states, targets, random)
        trainer.set_pace(falling_rate(rate, progress), done / 20)
        error = trainer.step(batch)
        progress = max(done / lesson.steps, (time.monotonic() - began) / lesson.seconds)
    finite(error)
    return trainer.layers()
