"""Deep Q-learning: two brains, one a seat, learn the Bellman target of every legal move."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pocketzero.engine.brains import SEATS, Brains
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.rules import load_rules
from pocketzero.learner.base import Learner
from pocketzero.learner.model import initial_weights, unit_health
from pocketzero.learner.recipe import QRecipe, Recipe
from pocketzero.learner.trainer import Batch, Trainer, falling_rate, finite
from pocketzero.storage.nets import NetFile

PROBE = 2048  # Positions in a batch that only measures.


class BrainsLearner(Learner):
    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        recipe: Recipe,
        device: str,
        seed: int,
        q: QRecipe,
    ) -> None:
        self._q, self._actions = q, load_rules(inputs.game).actions()
        trainers = {
            name: Trainer(
                inputs,
                initial_weights(inputs, hidden, seed + seat, count),
                device,
                recipe.decay,
                q_loss,
            )
            for seat, (name, count) in enumerate(zip(SEATS, self._actions, strict=True))
        }
        super().__init__(inputs, trainers, recipe, seed)

    def _learn_from(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Q-learning needs no teacher: any player's games serve."""
        window = len(self.replay.window)
        self._train(
            window, window, min(steps, window / self._recipe.batch), 0, time.monotonic() + seconds
        )

    def _train(
        self, fresh: int, span: int, steps: float, progress: float, deadline: float
    ) -> dict[str, float]:
        """The target nets are the brains' running averages, frozen for some steps at a time."""
        random, trainers = self._random(), [self._trainers[name] for name in SEATS]
        errors: list[Tensor] = []
        for trainer in trainers:
            trainer.set_pace(falling_rate(self._recipe.rate, progress), self._q.target_steps / 2)
        probe = self._draw(Brains(self._inputs, self.nets()), PROBE, fresh, random)
        before = [t.loss(batch) for t, batch in zip(trainers, probe, strict=True)]
        with ThreadPoolExecutor(self._q.threads) as pool:  # Targets cost more than learning them.
            while (left := math.ceil(steps) - len(errors)) and not (
                errors and time.monotonic() > deadline
            ):
                draw = partial(
                    self._draw, Brains(self._inputs, self.nets()), self._recipe.batch, span
                )
                for batches in pool.map(draw, random.spawn(min(left, self._q.target_steps))):
                    pairs = zip(trainers, batches, strict=True)
                    losses = [t.step(batch) for t, batch in pairs]
                    errors.append(torch.stack(losses).mean())
        return {
            "loss": finite(torch.stack(errors).mean()),
            "fresh_loss": finite(torch.stack(before).mean()),
            "steps": len(errors),
            **unit_health(trainers[0].average, probe[0][0]),
        }

    def _draw(
        self, target: Brains, count: int, newest: int, random: np.random.Generator
    ) -> list[Batch]:
        """A batch for each seat, with each position under a random symmetry."""
        states = self.replay.window.sample(random, count, newest)[0]
        images = random.integers(self._inputs.symmetries, size=count, dtype=np.uint8)
        movers, targets = target.targets(states, images, self._q.discount)
        active, heads = self._inputs.encode(states, images)
        return [
            self._trainers[name].on_device(
                active[own], heads[own], targets[own, : self._actions[seat]]
            )
            for seat, name in enumerate(SEATS)
            for own in [movers == seat]
        ]


def q_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """The cross-entropy of the legal moves' values, as chances of winning. Others are masked."""
    legal = ~targets.isnan()
    chances = (targets.nan_to_num() + 1) / 2
    total = functional.binary_cross_entropy_with_logits(
        2 * logits, chances, legal.float(), reduction="sum"
    )
    return total / legal.sum().clamp(min=1)
