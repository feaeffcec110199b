"""The learner on a GPU. Where there is none, test_pretend_gpu.py runs these on a pretend one."""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from learning import (
    CONNECT4,
    OWARE,
    RECIPE,
    WITH_PATTERNS,
    check_against_autograd,
    play_shards,
    sample_states,
)
from pocketzero import UserError
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.export.packing import packed_length
from pocketzero.learner import bench
from pocketzero.learner.compress.large_teacher import Size, train_large_teacher
from pocketzero.learner.compress.student import DistillationJob, train_student
from pocketzero.learner.data.batches import bundle_length, bundles, encode, on_device
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.data.window import Window
from pocketzero.learner.device import choose_device, memory_errors
from pocketzero.learner.methods.q import QLearner
from pocketzero.learner.methods.value import ValueLearner
from pocketzero.learner.models.model import initial_weights
from pocketzero.learner.optimising.generating import value_trainer
from pocketzero.learner.optimising.revive import revive
from pocketzero.learner.optimising.trainer import Trainer
from pocketzero.learner.recipe import LearnerSetup, Pacing, QRecipe
from support import random_player

IS_REAL = torch.cuda.is_available()
pytestmark = pytest.mark.skipif(
    not (IS_REAL or "pretend_gpu" in sys.modules), reason="needs a GPU, or a pretend one"
)
real = pytest.mark.skipif(not IS_REAL, reason="needs a real GPU")
SMALL = replace(RECIPE, batch=256 if IS_REAL else 8, reuse=4 if IS_REAL else 0.05)


def random_batch(inputs, seed):
    random, states = np.random.default_rng(seed), sample_states(inputs.game)
    states = states[random.integers(len(states), size=SMALL.batch + 1)]
    return encode(inputs, (states, random.uniform(-1, 1, len(states)).astype(np.float32)), random)


def test_the_gpu_is_chosen():
    assert choose_device("cuda") == "cuda"


def test_a_generator_learns_as_it_does_on_the_cpu():
    inputs = load_inputs(WITH_PATTERNS, "lines")
    sharing = sharing_for(inputs, 4)
    start = initial_weights(inputs, [4], 1, sharing=sharing)
    trainers = {
        one: value_trainer(inputs, [4], start, one, 0.1, sharing) for one in ("cpu", "cuda")
    }
    for device, trainer in trainers.items():
        trainer.set_rate(0.01, memory=1)
        for seed in range(3):  # A plain step, a recorded one and a replay.
            trainer.learn(
                on_device(tuple(part[None] for part in random_batch(inputs, seed)), device)
            )
    for name, tensor in trainers["cpu"].average.items():
        apart = (tensor - trainers["cuda"].average[name].cpu()).abs().mean()
        assert apart < (tensor - start[name]).abs().mean() / 20, name


@pytest.mark.parametrize("hidden", [[5], [136], [40, 8]])
def test_the_table_learns_as_autograd_and_adamw_do(hidden):
    check_against_autograd(hidden, "cuda", SMALL.batch)


def test_the_gpus_gradients_equal_the_cpus():
    inputs = load_inputs(CONNECT4, "threats")
    bench.check_gradients(inputs, random_batch(inputs, 1))


def test_penalised_and_frozen_rows_move_as_on_the_cpu():
    inputs = load_inputs(OWARE, "one_hot")
    start, trained = initial_weights(inputs, [16], 1), []
    for device in ("cpu", "cuda"):
        trainer = Trainer(inputs, [16], start, device, decay=1)
        trainer.set_rate(0.02, memory=2)
        trainer.table.penalties.copy_(torch.tensor([-1, 0, 1e-4, 1]).repeat(inputs.size // 4))
        for seed in range(3):
            trainer.step(on_device(random_batch(inputs, seed), device))
        trained.append(trainer.average["input_weight"].cpu())
    assert trained[1][::4].equal(start["input_weight"][::4])
    torch.testing.assert_close(*trained, atol=2e-4, rtol=0)


@pytest.mark.parametrize("hidden", [[16], [12, 8]])
def test_replayed_steps_equal_plain_ones_across_revival_and_new_rates(hidden):
    inputs = load_inputs(OWARE, "one_hot")
    start = initial_weights(inputs, hidden, 1)
    start["input_bias"][:2] = -4
    plain, replayed = (Trainer(inputs, hidden, start, "cuda", decay=1) for _ in "ab")
    for number in range(5):
        pair = [on_device(random_batch(inputs, 2 * number + i), "cuda") for i in (0, 1)]
        for trainer in (plain, replayed):
            trainer.set_rate(0.01 / (1 + number), memory=1 + number)
            if number == 3:
                revive(trainer, pair[0][0])
        loss = replayed.learn(tuple(map(torch.stack, zip(*pair, strict=True))))
        assert loss.item() == pytest.approx(sum(map(plain.step, pair)).item(), rel=1e-3)
    torch.testing.assert_close(replayed.state(), plain.state(), atol=1e-3, rtol=0)


def test_bundles_come_from_the_whole_window_under_every_symmetry():
    inputs, states = load_inputs(CONNECT4, "threats"), sample_states(CONNECT4)[:500]
    window = Window(states.shape[1], megabytes=200 * (states.shape[1] + 4) / 2**20)
    for part in np.array_split(np.arange(500), 3):
        window.add(states[part], part.astype(np.float32))
    source = partial(window.sample, newest=1000)
    with bundles(inputs, source, 100, "cuda", np.random.default_rng(1), count=30) as stream:
        parts = [[tensor.cpu().flatten(0, 1) for tensor in bundle] for bundle in stream]
    active, heads, targets = map(np.concatenate, zip(*parts, strict=True))
    drawn = targets.astype(int)
    assert len(drawn) == 30 * 100 * bundle_length(100, "cuda")
    assert set(drawn) == set(range(300, 500))
    images = [inputs.encode(states, np.full(500, image, np.uint8)) for image in (0, 1)]
    plain, mirrored = ((active == image[drawn]).all(1) for image, _ in images)
    assert (plain | mirrored).all()
    assert 0.4 < (plain & ~mirrored).mean() < 0.6
    assert (heads == images[0][1][drawn]).all()


def test_a_checkpoint_passes_from_the_gpu_to_the_cpu_and_back():
    shards = play_shards(OWARE, "one_hot", 3, 1000)
    first, between, last = (
        ValueLearner(LearnerSetup(OWARE, "one_hot", [16], SMALL, device, 1))
        for device in ("cuda", "cpu", "cuda")
    )
    for shard in shards[:2]:
        record = first.learn([shard], Pacing(0))
        extra = record.steps - record.positions * SMALL.reuse / SMALL.batch
        assert 0 <= extra <= 2 * bundle_length(SMALL.batch, "cuda")
    between.restore(first.checkpoint(), "the checkpoint")
    last.restore(between.checkpoint(), "the checkpoint")
    assert last.checkpoint() == first.checkpoint()
    last.learn(shards[2:], Pacing(0))
    assert last.checkpoint() != first.checkpoint()


def test_a_student_is_squeezed_into_its_size():
    inputs = load_inputs(CONNECT4, "threats")
    replay = Replay(CONNECT4, 16, RECIPE.horizon)
    replay.recall(play_shards(CONNECT4, "threats", 1, 2000))
    teacher = random_player(CONNECT4, "threats", [4]).network
    size = packed_length(teacher.layers) // 8
    job = DistillationJob(teacher, replay.window, SMALL, "cuda", 1, steps=1)
    student = train_student(
        inputs, [4], sharing_for(inputs, 4), job, lambda net: packed_length(net) <= size
    )
    assert 0.9 * size < packed_length(student) <= size


def test_a_large_teacher_learns_and_labels_for_a_student():
    inputs, states = load_inputs(OWARE, "one_hot"), sample_states(OWARE)
    window = Window(states.shape[1], 16)
    window.add(states, np.full(len(states), 0.5, np.float32))
    job = DistillationJob(None, window, SMALL, "cuda", 1, steps=300)
    large = train_large_teacher(inputs, Size(width=64, depth=1, batch=8), job)
    values = large(*on_device(random_batch(inputs, 1), "cuda")[:2]).cpu()
    assert (values - 0.5).abs().mean() < 0.1
    job = replace(job, steps=1, labeller=lambda *batch: -large(*batch))
    student = train_student(inputs, [16], sharing_for(inputs, 16), job)
    assert Network(inputs, [16], student).values(states).max() < 0


def test_an_adopted_net_keeps_its_values():
    inputs, states = load_inputs(OWARE, "one_hot"), sample_states(OWARE)
    origin = random_player(OWARE, "one_hot", [12, 8])
    learner = ValueLearner(LearnerSetup(OWARE, "one_hot", [16, 8], SMALL, "cuda", 1))
    learner.adopt(origin.net, 0, 0)
    adopted = Network(inputs, [16, 8], learner.nets()["value"])
    assert (adopted.values(states) == origin.network.values(states)).all()


def test_q_learning_has_the_same_losses_as_on_the_cpu():
    game = find_game("dandelions")
    shards = play_shards(game, "plain", 1, 1000)
    ours, theirs = (
        QLearner(LearnerSetup(game, "plain", [16, 8], SMALL, device, 1), QRecipe(5, 1, 2))
        for device in ("cuda", "cpu")
    )
    assert ours.learn(shards, Pacing(0)).loss == pytest.approx(
        theirs.learn(shards, Pacing(0)).loss, rel=0.01
    )


@real
@pytest.mark.parametrize(("game", "encoder"), [(OWARE, "one_hot"), (CONNECT4, "threats")])
def test_learning_is_as_good_as_on_the_cpu(game, encoder):
    shards = play_shards(game, encoder, 3, 100_000)
    learners = [
        ValueLearner(LearnerSetup(game, encoder, [16], RECIPE, d, 1)) for d in ("cuda", "cpu")
    ]
    ours, theirs = ([one.learn([shard], Pacing(0)) for shard in shards][-1] for one in learners)
    assert ours.fresh_loss == pytest.approx(theirs.fresh_loss, rel=0.1)
    assert ours.loss == pytest.approx(theirs.loss, rel=0.1)


@real
def test_a_full_gpu_is_a_clear_error():
    with pytest.raises(UserError, match="run out of memory"), memory_errors():
        torch.empty(2**40, device="cuda")
