"""Pattern tables that a generator fills, in the learner, the engine and the bot."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from learning import RECIPE, WITH_PATTERNS, sample_states
from pocketzero import UserError
from pocketzero.arena.nets import net_player
from pocketzero.engine.nets.fingerprint import inputs_fingerprint
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import GENERATOR, WEIGHT_SCALE
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.export.packing import packed_length
from pocketzero.export.rounding import fitted
from pocketzero.export.size import utf16_length
from pocketzero.export.source import bot_source
from pocketzero.export.verify import verified_source
from pocketzero.learner.compress.student import DistillationJob, train_student
from pocketzero.learner.data.batches import encode
from pocketzero.learner.data.window import Window
from pocketzero.learner.models.model import Expansion, first_units, initial_weights, outputs
from pocketzero.learner.optimising.generating import value_trainer
from pocketzero.learner.optimising.team import Team
from pocketzero.learner.optimising.trainer import TABLE, value_loss
from support import edited, value_net

GAME = WITH_PATTERNS
HIDDEN = [32]


def trainer_and_batch():
    inputs, states = load_inputs(GAME, "lines"), sample_states(GAME)
    sharing = sharing_for(inputs, HIDDEN[0])
    start = initial_weights(inputs, HIDDEN, 1, sharing=sharing)
    start[TABLE] = start[TABLE] * 3
    start = {name: (w * WEIGHT_SCALE).round() / WEIGHT_SCALE for name, w in start.items()}
    trainer = value_trainer(inputs, HIDDEN, start, "cpu", RECIPE.decay, sharing)
    trainer.set_rate(0.01, memory=1)
    targets = np.linspace(-0.9, 0.9, len(states), dtype=np.float32)
    return trainer, encode(inputs, (states, targets), np.random.default_rng(1))


def plain_layer(trainer, weights):
    """Every input's row, straight from the formula of docs/patterns.md."""
    expansion = Expansion(trainer.sharing, "cpu")
    first = expansion.columns(weights[TABLE])
    parts, units, others = first.split([90 * 12, 90 * 64, len(first) - 90 * 76])
    has = torch.tensor([[s // 3 ** (p // 3) % 3 == p % 3 for p in range(12)] for s in range(81)])
    hidden = (has.float() @ weights[GENERATOR]).relu()
    rows = has.float() @ parts.view(90, 12, -1) + hidden @ units.view(90, 64, -1) / 4
    rows = torch.cat([rows.flatten(0, 1), others])
    mirror = sharing_for(load_inputs(GAME, "threats"), 2).images[1]
    return torch.cat([rows, rows[mirror]], 1)


def test_the_engine_generates_the_formulas_rows_for_both_sides_of_the_mirror():
    trainer, (active, _, _) = trainer_and_batch()
    assert trainer.sharing.blocks == 2
    rows = Network(trainer.inputs, HIDDEN, trainer.layers()).first_layer()
    expected = plain_layer(trainer, trainer.average).numpy() * WEIGHT_SCALE
    used = np.setdiff1d(active, [trainer.inputs.size])
    assert expected[used].std() > 10
    assert abs(rows - expected)[used].max() <= 0.51
    weights, places = trainer.reading(active)
    is_used = active < trainer.inputs.size
    assert (
        abs(weights[TABLE][places[is_used]].numpy() * WEIGHT_SCALE - rows[active[is_used]]).max()
        <= 1
    )


def test_the_gradients_are_autograds():
    trainer, batch = trainer_and_batch()
    weights = {name: w.clone().requires_grad_() for name, w in trainer.average.items()}
    units = first_units(weights | {TABLE: plain_layer(trainer, weights)}, batch[0])
    value_loss(outputs(weights, HIDDEN, units, batch[1]), batch[2]).backward()
    trainer.find_gradients(batch)
    found = {name: weight.grad for name, weight in trainer.weights.items()}
    found[TABLE] = trainer.table.gradient[:, :16]
    for name, gradient in found.items():
        expected = weights[name].grad[: len(gradient)]
        assert (gradient - expected).norm() < 0.05 * expected.norm(), name


def test_two_threads_that_get_one_batch_learn_as_one_thread_does():
    (alone, batch), (together, _) = trainer_and_batch(), trainer_and_batch()
    team, before = Team(together, 2), alone.loss(batch)
    for _ in range(30):
        alone.step(batch)
        team.step(lambda _: batch)
    assert alone.loss(batch) < 0.7 * before
    assert together.loss(batch).item() == pytest.approx(alone.loss(batch).item(), rel=0.01)


def test_a_bot_generates_the_engines_rows_from_a_net_that_was_rounded_to_fit():
    trainer, _ = trainer_and_batch()
    player = net_player(GAME, value_net(GAME, "lines", HIDDEN, trainer.layers()), "")
    limit = utf16_length(bot_source(player)) - 10_000
    rounded = fitted(player, limit, most_error=0.1).player
    assert limit - 500 < utf16_length(verified_source(rounded, limit)) <= limit
    plain = replace(player, net=value_net(GAME, "threats", HIDDEN, trainer.layers()))
    with pytest.raises(UserError, match="do not fit the input set"):
        bot_source(plain)


def test_other_parts_change_the_fingerprint_and_parts_out_of_range_are_refused():
    other = edited(GAME, "add(3 * cell + state % 3)", "add(cell + 4 * (state % 3))")
    assert inputs_fingerprint(other, "lines", ()) != inputs_fingerprint(GAME, "lines", ())
    with pytest.raises(UserError, match=r"parts from 0 to 10.*the state 54"):
        load_inputs(edited(GAME, "parts = 12", "parts = 11"), "lines")


def test_a_narrower_student_learns_its_teachers_values_within_a_size():
    trainer, batch = trainer_and_batch()
    for _ in range(30):
        trainer.step(batch)
    inputs, states = trainer.inputs, sample_states(GAME)
    teacher, window = Network(inputs, HIDDEN, trainer.layers()), Window(states.shape[1], 1)
    window.add(states, np.zeros(len(states), np.float32))
    job = DistillationJob(teacher, window, RECIPE, "cpu", seed=1, steps=200)
    sharing = sharing_for(inputs, 16)
    layers = train_student(inputs, [16], sharing, job, lambda net: packed_length(net) <= 12_000)
    assert 11_000 < packed_length(layers) <= 12_000
    taught, learned = teacher.values(states), Network(inputs, [16], layers).values(states)
    assert np.corrcoef(taught, learned)[0, 1] > 0.9
