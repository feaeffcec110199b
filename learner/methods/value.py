"""Train a value net, one iteration's games at a time."""

import math
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial

import numpy as np
import torch

from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import Sharing, sharing_for
from pocketzero.learner.compress.student import GAME_PASSES, DistillationJob, train_student
from pocketzero.learner.data.batches import Batch, Source, bundle_length, bundles, encode, on_device
from pocketzero.learner.methods.base import Learner, Trained
from pocketzero.learner.models.model import initial_weights, unit_health
from pocketzero.learner.optimising.generating import value_trainer
from pocketzero.learner.optimising.revive import revive
from pocketzero.learner.optimising.team import Team
from pocketzero.learner.optimising.trainer import PROBE, falling_rate, finite
from pocketzero.learner.recipe import LearnerSetup, Pacing
from pocketzero.storage.nets import NetFile
from pocketzero.storage.shards import Shard, count_positions

TEACHER_PASSES = 40  # The most passes over a new run's first games when a teacher labels them.
EARLY_SHARE = 0.5  # Of a round's steps, which a GPU takes while the host reads the round's shards.

Work = Generator[
    tuple[int, torch.Tensor]
]  # Yields counts of learned batches, and their losses' sum.


class ValueLearner(Learner):
    def __init__(self, setup: LearnerSetup, sharing: Sharing | None = None) -> None:
        """Build a fresh net. `sharing`, if given, replaces the game's present weight sharing."""
        inputs = load_inputs(setup.game, setup.encoder)
        hidden, device = setup.hidden, setup.device
        sharing = sharing or sharing_for(inputs, hidden[0], setup.recipe.share)
        start = initial_weights(inputs, hidden, setup.seed, sharing=sharing)
        self._trainer = value_trainer(inputs, hidden, start, device, setup.recipe.decay, sharing)
        super().__init__(setup, {"value": self._trainer})
        is_a_team = device == "cpu" and setup.threads > 1
        self._team = Team(self._trainer, setup.threads) if is_a_team else None
        self._last: Trained | None = None  # The outcome of the latest round.
        self._span = 0  # Batches come from this many of the newest positions.
        self._done = 0  # The steps of this round so far.
        self._errors = torch.zeros((), device=device)  # The sum of their losses.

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

    def _meanwhile(self, shards: Sequence[Shard], deadline: float) -> None:
        """On a GPU, begin the round's steps, with the last round's window and learning rate."""
        if self._trainer.device == "cuda" and self._span:
            positions = sum(count_positions(shard.data) for shard in shards)
            steps = EARLY_SHARE * positions * self._recipe.reuse / self._recipe.batch
            self._take_steps(steps, deadline, self._random().spawn(1)[0])

    def _train(
        self, fresh: int, span: int, steps: float, pacing: Pacing, deadline: float
    ) -> Trained:
        trainer, random = self._trainer, self._random()

        def probe(newest: int) -> Batch:
            examples = self.replay.window.sample(random, PROBE, newest)
            return on_device(encode(self._inputs, examples, random), trainer.device)

        last = None if pacing.checks else self._last
        fresh_loss = last.fresh_loss if last else finite(trainer.loss(probe(fresh)))
        if not last:
            revive(trainer, probe(span)[0])
        memory = pacing.memory * steps / (self._team.size if self._team else 1)
        trainer.set_rate(falling_rate(self._recipe.rate, pacing.progress), memory)
        self._span = span
        self._take_steps(max(1, steps - self._done), deadline, random)
        if last:
            health = last.health
        else:
            weights, active = trainer.reading(probe(span)[0])
            health = unit_health(weights, self._hidden, active)
        self._last = Trained(self._done, finite(self._errors / self._done), fresh_loss, health)
        self._done = 0
        self._errors.zero_()
        return self._last

    def _take_steps(self, steps: float, deadline: float, random: np.random.Generator) -> None:
        """Learn about so many batches. The deadline spares the first ones."""
        source = partial(self.replay.window.sample, newest=self._span)
        learn = self._learn_together if self._team else self._learn_alone
        with closing(learn(source, steps, random)) as work:
            for batches, error in work:
                self._errors += error
                self._done += batches
                if time.monotonic() > deadline:
                    break

    def _learn_alone(self, source: Source, steps: float, random: np.random.Generator) -> Work:
        trainer, batch = self._trainer, self._recipe.batch
        length = bundle_length(batch, trainer.device)
        count = math.ceil(steps / length)
        with bundles(self._inputs, source, batch, trainer.device, random, count) as stream:
            for bundle in stream:
                yield length, trainer.learn(bundle)

    def _learn_together(self, source: Source, steps: float, random: np.random.Generator) -> Work:
        team = self._team
        assert team
        randoms = random.spawn(team.size)

        def batch_of(thread: int) -> Batch:
            examples = source(randoms[thread], self._recipe.batch)
            return encode(self._inputs, examples, randoms[thread])

        for _ in range(math.ceil(steps / team.size)):
            yield team.size, team.size * team.step(batch_of)
