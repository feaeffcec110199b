"""Train the teacher, one iteration's games at a time."""

import math
import time
from collections.abc import Sequence

import numpy as np
import torch

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, hidden_of, holds
from pocketzero.engine.network import Network
from pocketzero.learner.model import initial_weights, unit_health
from pocketzero.learner.quantise import to_floats, to_integers
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.replay import Replay
from pocketzero.learner.reshape import widened
from pocketzero.learner.student import Lesson, train_student
from pocketzero.learner.trainer import PROBE, Batch, Trainer, falling_rate, finite, loss
from pocketzero.storage.folder import Folder
from pocketzero.storage.header import stamp
from pocketzero.storage.tensors import decode_tensors, encode_tensors

# How often a new run goes through the games that it starts with, at most.
TEACHER_PASSES = 40
GAME_PASSES = 8  # With no teacher to label new positions, more would learn them by heart.


class TeacherLearner:
    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        folder: Folder,
        recipe: Recipe,
        device: str,
        seed: int,
    ) -> None:
        self.replay = Replay(inputs.game, folder, recipe.window_megabytes, recipe.horizon)
        self._trainer = Trainer(inputs, initial_weights(inputs, hidden, seed), device, recipe.decay)
        self._folder, self._recipe, self._seed = folder, recipe, seed
        self._positions = 0  # In the whole run.

    def layers(self) -> Layers:
        return to_integers(self._trainer.average)

    def adopt(
        self, teacher: Network | None, shards: Sequence[str], steps: float, seconds: float
    ) -> None:
        """Start from another run's games and teacher. Learning them takes up to either limit."""
        deadline, recipe, old = time.monotonic() + seconds, self._recipe, self._trainer
        inputs, hidden, window = old.inputs, hidden_of(old.weights), self.replay.window
        self._positions = self.replay.count(shards)
        self.replay.recall(shards, at_most=max(1, self._positions * recipe.window_share))
        if teacher and teacher.inputs.name == inputs.name and holds(hidden, teacher.layers):
            weights = widened(
                to_floats(teacher.layers), initial_weights(inputs, hidden, self._seed)
            )
        else:
            passes = TEACHER_PASSES if teacher else GAME_PASSES
            steps = min(steps, math.ceil(passes * len(window) / recipe.batch))
            seconds = max(1, deadline - time.monotonic())
            lesson = Lesson(teacher, window, recipe, old.device, self._seed, steps, seconds)
            weights = to_floats(train_student(inputs, hidden, lesson))
        self._trainer = Trainer(inputs, weights, old.device, recipe.decay)

    def learn(
        self, shards: Sequence[str], progress: float, seconds: float = math.inf
    ) -> dict[str, float]:
        """Take in new shards and train, `progress` of the way through the run. Returns metrics."""
        deadline, recipe, trainer = time.monotonic() + seconds, self._recipe, self._trainer
        fresh, games, duplicates = self.replay.take_in(shards)
        self._positions += fresh
        random = np.random.default_rng([self._seed, self._positions])

        def draw(count: int, newest: int) -> Batch:
            return trainer.batch(*self.replay.window.sample(random, count, newest), random)

        with torch.no_grad():
            fresh_loss = finite(loss(trainer.average, draw(PROBE, fresh)))
        span = max(fresh, int(self._positions * recipe.window_share))
        steps = math.ceil(fresh * recipe.reuse / recipe.batch)
        rate, errors = falling_rate(recipe.rate, progress), []
        for _ in range(steps):
            errors.append(trainer.step(draw(recipe.batch, span), rate, memory=steps / 5))
            if time.monotonic() > deadline:
                break
        return {
            "loss": finite(torch.stack(errors).mean()),
            "fresh_loss": fresh_loss,
            "positions": fresh,
            "games": games,
            "duplicate_games": duplicates,
            "window": min(span, len(self.replay.window)),
            **unit_health(trainer.average, draw(PROBE, span)[0]),
        }

    def save(self, name: str) -> None:
        header = stamp("checkpoint", positions=self._positions)
        self._folder.write(name, encode_tensors(header, self._trainer.state()))

    def restore(self, name: str, shards: Sequence[str]) -> None:
        source = self._folder.at(name)
        header, tensors = decode_tensors(self._folder.read(name), "checkpoint", source)
        self._trainer.restore(tensors)
        self._positions = header["positions"]
        self.replay.recall(shards)
