"""A learner on several CPU threads."""

import numpy as np
import pytest
import torch

from learning import CONNECT4, OWARE, RECIPE, play_shards, sample_states
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.learner.data.batches import encode
from pocketzero.learner.methods.value import ValueLearner
from pocketzero.learner.models.model import initial_weights
from pocketzero.learner.optimising.team import Team
from pocketzero.learner.optimising.trainer import Trainer
from pocketzero.learner.recipe import LearnerSetup, Pacing


@pytest.mark.parametrize(("threads", "hidden"), [(2, [32]), (7, [32, 8])])
def test_a_team_has_the_gradients_of_one_trainer_with_all_their_batches(threads, hidden):
    inputs, states = load_inputs(CONNECT4, "threats"), sample_states(CONNECT4)
    sharing = sharing_for(inputs, hidden[0])
    start = initial_weights(inputs, hidden, 1, sharing=sharing)
    alone, leader = (Trainer(inputs, hidden, start, "cpu", 0.1, sharing=sharing) for _ in "ab")
    team, random = Team(leader, threads), np.random.default_rng(1)

    def batch():
        targets = random.uniform(-1, 1, 64).astype(np.float32)
        return encode(inputs, (random.choice(states, 64), targets), random)

    for _ in range(3):  # At a rate of 0, Adam's moments are all that changes.
        batches = [batch() for _ in range(threads)]
        loss = alone.step(tuple(map(torch.cat, zip(*batches, strict=True))))
        assert team.step(batches.__getitem__).item() == pytest.approx(loss.item(), rel=1e-4)
    for name in start:
        expected, found = (trainer.state()[f"{name}.exp_avg"] for trainer in (alone, leader))
        assert abs(expected).max() > 1e-5
        np.testing.assert_allclose(found, expected, atol=1e-7, rtol=1e-3)


def test_a_team_learns_and_its_checkpoint_continues_exactly():
    shards = play_shards(OWARE, "one_hot", 3, 50_000)
    setup = LearnerSetup(OWARE, "one_hot", [16], RECIPE, "cpu", seed=1, threads=3)
    learner, other = ValueLearner(setup), ValueLearner(setup)
    first = learner.learn(shards[:2], Pacing(0))
    other.restore(learner.checkpoint(), "the checkpoint")
    assert other.recall(shards[1::-1])
    second, restored = (one.learn(shards[2:], Pacing(0.5)) for one in (learner, other))
    assert second.reuse == pytest.approx(RECIPE.reuse, rel=0.01)
    assert second.fresh_loss < 0.8 * first.fresh_loss
    assert second == restored
    assert learner.checkpoint() == other.checkpoint()
