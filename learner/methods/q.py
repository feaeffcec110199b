"""Deep Q-learning: one Q-network for each seat learns the Bellman target of every legal move."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.qnets import SEATS, QNets
from pocketzero.engine.rules.positions import load_rules
from pocketzero.learner.data.batches import Batch, on_device
from pocketzero.learner.methods.base import Learner, Trained
from pocketzero.learner.models.model import initial_weights, unit_health
from pocketzero.learner.optimising.trainer import Trainer, falling_rate, finite
from pocketzero.learner.recipe import LearnerSetup, Pacing, QRecipe
from pocketzero.storage.nets import NetFile

PROBE = 2048  # Positions in a batch that is used for measurement, not for training.


class QLearner(Learner):
    def __init__(self, setup: LearnerSetup, q: QRecipe) -> None:
        inputs, hidden = load_inputs(setup.game, setup.encoder), setup.hidden
        self._q = q
        self._actions = load_rules(setup.game).actions()
        trainers = {}
        for seat, name in enumerate(SEATS):
            start = initial_weights(inputs, hidden, setup.seed + seat, self._actions[seat])
            trainers[name] = Trainer(
                inputs, hidden, start, setup.device, setup.recipe.decay, q_loss
            )
        super().__init__(setup, trainers)

    def _learn_from(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Train for at most one pass over the window.

        `origin` is unused: Q-learning is off-policy, so any player's games serve.
        """
        window = len(self.replay.window)
        self._train(
            fresh=window,
            span=window,
            steps=min(steps, window / self._recipe.batch),
            pacing=Pacing(progress=0),
            deadline=time.monotonic() + seconds,
        )

    def _train(
        self, fresh: int, span: int, steps: float, pacing: Pacing, deadline: float
    ) -> Trained:
        """Train both Q-networks on the newest `span` positions, of which `fresh` are new.

        The target networks are their running averages, frozen for `target_steps` steps at a time.
        """
        random = self._random()
        trainers = [self._trainers[name] for name in SEATS]
        errors: list[Tensor] = []
        rate = falling_rate(self._recipe.rate, pacing.progress)
        for trainer in trainers:
            trainer.set_rate(rate, self._q.target_steps / 2)
        probe = self._draw(QNets(self._inputs, self._hidden, self.nets()), PROBE, fresh, random)
        before = [t.loss(batch) for t, batch in zip(trainers, probe, strict=True)]
        with ThreadPoolExecutor(self._q.threads) as pool:  # Targets cost more than learning them.
            while len(errors) < math.ceil(steps):
                if errors and time.monotonic() > deadline:
                    break
                left = math.ceil(steps) - len(errors)
                target = QNets(self._inputs, self._hidden, self.nets())
                draw = partial(self._draw, target, self._recipe.batch, span)
                for batches in pool.map(draw, random.spawn(min(left, self._q.target_steps))):
                    pairs = zip(trainers, batches, strict=True)
                    losses = [t.step(batch) for t, batch in pairs]
                    errors.append(torch.stack(losses).mean())
        return Trained(
            steps=len(errors),
            loss=finite(torch.stack(errors).mean()),
            fresh_loss=finite(torch.stack(before).mean()),
            health=unit_health(trainers[0].average, self._hidden, probe[0][0]),
        )

    def _draw(
        self, target: QNets, count: int, newest: int, random: np.random.Generator
    ) -> list[Batch]:
        """Return a batch for each seat, with each position under a random symmetry."""
        states = self.replay.window.sample(random, count, newest)[0]
        images = random.integers(self._inputs.symmetries, size=count, dtype=np.uint8)
        movers, targets = target.targets(states, images, self._q.discount)
        active, heads = self._inputs.encode(states, images)
        batches = []
        for seat, name in enumerate(SEATS):
            own = movers == seat
            own_targets = torch.from_numpy(targets[own, : self._actions[seat]])
            batch = torch.from_numpy(active[own]), torch.from_numpy(heads[own]), own_targets
            batches.append(on_device(batch, self._trainers[name].device))
        return batches


def q_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the mean cross-entropy of the legal moves' values, as chances of winning.

    An illegal move has a NaN target, and is masked.
    """
    legal = ~targets.isnan()
    chances = (targets.nan_to_num() + 1) / 2
    total = functional.binary_cross_entropy_with_logits(
        2 * logits, chances, legal.float(), reduction="sum"
    )
    return total / legal.sum().clamp(min=1)
