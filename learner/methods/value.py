"""Train a value net, one iteration's games at a time."""

import math
import time

import torch

from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import Sharing, sharing_for
from pocketzero.learner.compress.student import GAME_PASSES, DistillationJob, train_student
from pocketzero.learner.data.resident import Captured, ResidentWindow
from pocketzero.learner.methods.base import Learner, Trained
from pocketzero.learner.models.model import initial_weights, unit_health
from pocketzero.learner.optimising.revive import revive
from pocketzero.learner.optimising.trainer import PROBE, Batch, Trainer, falling_rate, finite
from pocketzero.learner.recipe import LearnerSetup
from pocketzero.storage.nets import NetFile

TEACHER_PASSES = 40  # The most passes over a new run's first games when a teacher labels them.


class ValueLearner(Learner):
    def __init__(self, setup: LearnerSetup, sharing: Sharing | None = None) -> None:
        """Build a fresh net. `sharing`, if given, replaces the game's present weight sharing."""
        inputs = load_inputs(setup.game, setup.encoder)
        hidden, device = setup.hidden, setup.device
        sharing = sharing or sharing_for(inputs, hidden[0], setup.recipe.share)
        start = initial_weights(inputs, hidden, setup.seed, sharing=sharing)
        self._trainer = Trainer(inputs, hidden, start, device, setup.recipe.decay, sharing=sharing)
        super().__init__(setup, {"value": self._trainer})
        # Losses are summed on the device, so that no step waits for the host.
        self._errors = torch.zeros((), device=device)
        self._captured: Captured | None = None
        if device == "cuda":
            self.keep_on_device(torch.cuda.mem_get_info()[0] // 2)

    def keep_on_device(self, device_bytes: int) -> None:
        """Keep the window in at most `device_bytes` on the device. Call it before adding games."""
        trainer, recipe = self._trainer, self._recipe
        window = ResidentWindow(self._inputs, recipe.window_megabytes, trainer.device, device_bytes)
        self.replay.window = window
        self._captured = Captured(lambda: self._step(window.draw(recipe.batch)), trainer.device)

    def _step(self, batch: Batch) -> None:
        self._errors += self._trainer.step(batch)

    def _learn_from(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        recipe, trainer, window = self._recipe, self._trainer, self.replay.window
        teacher = None
        if origin:
            seen = load_inputs(self._inputs.game, origin.encoder.name)
            teacher = Network(seen, origin.architecture.hidden, origin.layers)
        passes = TEACHER_PASSES if teacher else GAME_PASSES
        steps = min(steps, math.ceil(passes * len(window) / recipe.batch))
        job = DistillationJob(teacher, window, recipe, trainer.device, self._seed, steps, seconds)
        layers = train_student(self._inputs, self._hidden, trainer.sharing, job)
        self._assign(trainer, self._hidden, layers)

    def _train(
        self, fresh: int, span: int, steps: float, progress: float, deadline: float
    ) -> Trained:
        recipe, trainer, random = self._recipe, self._trainer, self._random()

        def draw(count: int, newest: int) -> Batch:
            return trainer.batch(*self.replay.window.sample(random, count, newest), random)

        fresh_loss = finite(trainer.loss(draw(PROBE, fresh)))
        revive(trainer, draw(PROBE, span)[0])
        trainer.set_rate(falling_rate(recipe.rate, progress), memory=steps * self._rounds / 5)
        self._errors.zero_()
        if isinstance(self.replay.window, ResidentWindow):
            self.replay.window.focus(span)
        done = 0
        while done < steps:
            if done and time.monotonic() > deadline:
                break
            if self._captured:
                self._captured()
            else:
                self._step(draw(recipe.batch, span))
            done += 1
        health = unit_health(trainer.whole(), self._hidden, draw(PROBE, span)[0])
        return Trained(done, finite(self._errors / done), fresh_loss, health)
