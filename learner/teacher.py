"""Train a value net, one iteration's games at a time."""

import math
import time
from collections.abc import Sequence

import torch

from pocketzero.engine.inputs import Inputs, load_inputs
from pocketzero.engine.layers import hidden_of
from pocketzero.engine.network import Network
from pocketzero.learner.base import Learner
from pocketzero.learner.model import initial_weights, unit_health
from pocketzero.learner.quantise import to_floats
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.student import Lesson, train_student
from pocketzero.learner.trainer import PROBE, Batch, Trainer, falling_rate, finite, loss
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile

# How often a new run goes through the games that it starts with, at most.
TEACHER_PASSES = 40
GAME_PASSES = 8  # With no teacher to label new positions, more would learn them by heart.


class TeacherLearner(Learner):
    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        folder: Folder,
        recipe: Recipe,
        device: str,
        seed: int,
    ) -> None:
        self._trainer = Trainer(inputs, initial_weights(inputs, hidden, seed), device, recipe.decay)
        super().__init__(inputs, {"value": self._trainer}, folder, recipe, seed)

    def _learn_from(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        inputs, recipe, trainer, window = (
            self._inputs,
            self._recipe,
            self._trainer,
            self.replay.window,
        )
        teacher = (
            Network(load_inputs(inputs.game, origin.encoder.name), origin.layers)
            if origin
            else None
        )
        passes = TEACHER_PASSES if teacher else GAME_PASSES
        steps = min(steps, math.ceil(passes * len(window) / recipe.batch))
        lesson = Lesson(teacher, window, recipe, trainer.device, self._seed, steps, seconds)
        trainer.assign(to_floats(train_student(inputs, hidden_of(trainer.weights), lesson)))

    def _train(
        self, fresh: int, span: int, steps: float, progress: float, deadline: float
    ) -> dict[str, float]:
        recipe, trainer, random = self._recipe, self._trainer, self._random()

        def draw(count: int, newest: int) -> Batch:
            return trainer.batch(*self.replay.window.sample(random, count, newest), random)

        with torch.no_grad():
            fresh_loss = finite(loss(trainer.average, draw(PROBE, fresh)))
        rate, errors = falling_rate(recipe.rate, progress), []
        for _ in range(int(steps)):
            errors.append(trainer.step(draw(recipe.batch, span), rate, memory=steps / 5))
            if time.monotonic() > deadline:
                break
        return {
            "loss": finite(torch.stack(errors).mean()),
            "fresh_loss": fresh_loss,
            **unit_health(trainer.average, draw(PROBE, span)[0]),
        }
