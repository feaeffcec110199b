"""Distil a teacher into a smaller net whose input weights lie on a grid."""

import math
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import VALUE_SCALE, WEIGHT_SCALE, Layers, hidden_of
from pocketzero.engine.network import Network
from pocketzero.engine.rules import States, load_rules
from pocketzero.learner.model import TOP, Weights, first_sums, initial_weights
from pocketzero.learner.quantise import to_floats, to_integers
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.teacher import PROBE
from pocketzero.learner.trainer import Trainer, falling_rate, finite
from pocketzero.learner.window import Window

ROUND_FROM = 0.8  # The share of the training after which the weights are rounded in every step.
TEACHER_SHARE = 0.5  # In a played position. The rest is the target from its game.


def train_student(
    inputs: Inputs,
    teacher: Layers,
    hidden: Sequence[int],
    window: Window,
    recipe: Recipe,
    grid: Callable[[Layers], tuple[int, int]],
    device: str,
    seed: int,
    steps: float = math.inf,
    seconds: float = math.inf,
) -> Layers:
    """Train until either limit. `grid` gives a net's step, and the most steps a weight may have.

    Half of each batch lies one random move beside the games, where a search also looks.
    """
    began, random = time.monotonic(), np.random.default_rng(seed)
    rules, network = load_rules(inputs.game), Network(inputs, teacher)
    probe = window.sample(random, PROBE, len(window))[0]
    start = _head_start(inputs, teacher, hidden, probe) or initial_weights(inputs, hidden, seed)
    trainer = Trainer(inputs, start, device, recipe.decay)
    spacing = 0.0

    def view(weights: Weights) -> Weights:
        if not spacing:
            return weights
        exact = weights["input_weight"]  # The gradient passes straight through the rounding.
        error = (exact / spacing).round() * spacing - exact
        return {**weights, "input_weight": exact + error.detach()}

    done, progress, half = 0, 0.0, recipe.batch // 2
    while progress < 1:
        if not spacing and progress > ROUND_FROM:
            step, top = grid(to_integers(trainer.weights))
            spacing = step / WEIGHT_SCALE
            trainer.bounds["input_weight"] = min(trainer.bounds["input_weight"], top * spacing)
        states, targets = window.sample(random, recipe.batch, len(window))
        states[:half] = rules.wander(states[:half], int(random.integers(2**63)))
        values = np.array(network.values(states) / VALUE_SCALE, np.float32)
        values[half:] += (1 - TEACHER_SHARE) * (targets[half:] - values[half:])
        done += 1
        rate = falling_rate(recipe.rate / 2, progress)
        error = trainer.step(trainer.batch(states, values, random), rate, done / 20, view)
        progress = max(done / steps, (time.monotonic() - began) / seconds)
    finite(error)
    return to_integers(view(trainer.average))


def _head_start(
    inputs: Inputs, teacher: Layers, hidden: Sequence[int], states: States
) -> Weights | None:
    """The teacher's most telling first-layer units, if the student is a narrower copy of it."""
    wide = hidden_of(teacher)
    if list(hidden[1:]) != wide[1:] or hidden[0] > wide[0]:
        return None
    weights = to_floats(teacher)
    reader = "hidden_weight" if len(wide) == 2 else "output_weight"
    units = first_sums(weights, torch.from_numpy(inputs.encode(states)[0])).clamp(0, TOP) ** 2
    kept = (units.std(0) * weights[reader].norm(dim=(0, 2))).topk(hidden[0]).indices
    return weights | {
        "input_weight": weights["input_weight"][:, kept].contiguous(),
        "input_bias": weights["input_bias"][kept],
        reader: weights[reader][:, kept].contiguous(),
    }
