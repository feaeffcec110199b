"""Train a value net, one iteration's games at a time."""

import math
import time
from collections.abc import Sequence

import torch

from pocketzero.engine.inputs import Inputs, load_inputs
from pocketzero.engine.layers import hidden_of
from pocketzero.engine.network import Network
from pocketzero.engine.sharing import Sharing, sharing_for
from pocketzero.learner.base import Learner
from pocketzero.learner.model import initial_weights, unit_health
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.reshape import reshaped
from pocketzero.learner.resident import Captured, ResidentWindow
from pocketzero.learner.revive import revive
from pocketzero.learner.student import GAME_PASSES, Lesson, train_student
from pocketzero.learner.trainer import PROBE, Batch, Trainer, falling_rate, finite
from pocketzero.storage.nets import NetFile

TEACHER_PASSES = 40  # Through the games that a new run starts with, at most.


class TeacherLearner(Learner):
    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        recipe: Recipe,
        device: str,
        seed: int,
        sharing: Sharing | None = None,
    ) -> None:
        sharing = sharing or sharing_for(inputs, hidden[0], recipe.share)
        start = initial_weights(inputs, hidden, seed, sharing=sharing)
        self._trainer = Trainer(inputs, start, device, recipe.decay, sharing=sharing)
        super().__init__(inputs, {"value": self._trainer}, recipe, seed)
        self._errors = torch.zeros((), device=device)  # Summed there, so that no step waits.
        self._captured: Captured | None = None
        if device == "cuda":
            self.keep_on_device(torch.cuda.mem_get_info()[0] // 2)

    def keep_on_device(self, device_bytes: int) -> None:
        """Before any games are taken in."""
        trainer, recipe = self._trainer, self._recipe
        window = ResidentWindow(self._inputs, recipe.window_megabytes, trainer.device, device_bytes)
        self.replay.window = window
        self._captured = Captured(lambda: self._step(window.draw(recipe.batch)), trainer.device)

    def _step(self, batch: Batch) -> None:
        self._errors += self._trainer.step(batch)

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
        layers = train_student(inputs, hidden_of(trainer.weights), trainer.sharing, lesson)
        trainer.assign(reshaped(inputs, layers, trainer.average, trainer.sharing))

    def _train(
        self, fresh: int, span: int, steps: float, progress: float, deadline: float
    ) -> dict[str, float]:
        recipe, trainer, random = self._recipe, self._trainer, self._random()

        def draw(count: int, newest: int) -> Batch:
            return trainer.batch(*self.replay.window.sample(random, count, newest), random)

        fresh_loss = finite(trainer.loss(draw(PROBE, fresh)))
        revive(trainer, draw(PROBE, span)[0])
        trainer.set_pace(falling_rate(recipe.rate, progress), memory=steps * self._lessons / 5)
        self._errors.zero_()
        if isinstance(self.replay.window, ResidentWindow):
            self.replay.window.focus(span)
        done = 0
        while done < steps and not (done and time.monotonic() > deadline):
            self._captured() if self._captured else self._step(draw(recipe.batch, span))
            done += 1
        return {
            "loss": finite(self._errors / done),
            "fresh_loss": fresh_loss,
            "steps": done,
            **unit_health(trainer.whole(), draw(PROBE, span)[0]),
        }
