"""What the learner's tests share."""

from dataclasses import asdict

import numpy as np
import torch

from pocketzero.conf.schema import Learner
from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.nets.fingerprint import fixed_positions
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import WEIGHT_SCALE
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.learner.data.batches import encode, on_device
from pocketzero.learner.models.model import Expansion, first_units, initial_weights, outputs
from pocketzero.learner.optimising.table import BETAS, EPSILON, FACTOR_RATE
from pocketzero.learner.optimising.trainer import TABLE, Trainer, value_loss
from pocketzero.learner.recipe import Recipe
from support import random_player, shard_of

CONNECT4, OWARE = find_game("connect4"), find_game("oware")
RECIPE = Recipe(**asdict(Learner(batch=512, window_megabytes=16)))
STYLE = SelfPlayStyle(evals=50, opening_plies=6, temperature=0.05, side_games=0.2, side_plies=5)

# The mirror reverses the lines that lie across, and keeps the order of all others.
_LINES = """
struct Lines : Threats {
  static constexpr int tables = 90, states = 81, parts = 12;
  static void parts_of(int state, std::invocable<int> auto add) {
    for (int cell = 0; cell < 4; ++cell, state /= 3) add(3 * cell + state % 3);
  }
};
"""
WITH_PATTERNS = Game.of(
    CONNECT4.path, CONNECT4.header + _LINES, f"{CONNECT4.settings}  lines: {{struct: Lines}}"
)


def sample_states(game):
    return stack(load_rules(game), (p for p in fixed_positions(game) if not p.over))


def play_shards(game, encoder, count, positions):
    player = random_player(game, encoder, [16])
    return [shard_of(player, STYLE, number, positions) for number in range(count)]


def check_against_autograd(hidden, device, count):
    """Four steps of a trainer must move each tensor as torch's autograd and AdamW do."""
    inputs, states = load_inputs(CONNECT4, "threats"), sample_states(CONNECT4)
    states = states[:: max(1, len(states) // count)]
    examples = states, np.linspace(-1, 1, len(states), dtype=np.float32)
    batches = [encode(inputs, examples, np.random.default_rng(seed)) for seed in range(4)]
    sharing = sharing_for(inputs, hidden[0])
    start = initial_weights(inputs, hidden, 1, sharing=sharing)
    trainer = Trainer(inputs, hidden, start, device, decay=5, sharing=sharing)
    trainer.set_rate(0.02, memory=3)
    for batch in batches:
        trainer.step(on_device(batch, device))
    expected = _plainly_trained(inputs, hidden, sharing, start, batches, rate=0.02, decay=5)
    for name, tensor in expected.items():
        moved, apart = (tensor - start[name]).abs(), (tensor - trainer.average[name].cpu()).abs()
        for rows in (slice(inputs.size), slice(inputs.size, None)) if name == TABLE else (...,):
            assert apart[rows].mean() < moved[rows].mean() / 100, name


def _plainly_trained(inputs, hidden, sharing, start, batches, rate, decay):
    """Return the running average. Rounding is straight-through."""
    parts = {name: tensor.clone() for name, tensor in start.items()}
    parts[TABLE], parts["factor_weight"] = map(
        torch.clone, start[TABLE].tensor_split([inputs.size])
    )
    shares = {TABLE: inputs.max_active**-0.5, "hidden_weight": hidden[0] ** -0.5}
    shares["factor_weight"] = shares[TABLE] * FACTOR_RATE
    groups = [
        {
            "params": [part.requires_grad_()],
            "lr": rate * shares.get(name, 1),
            "weight_decay": decay if name.endswith("weight") else 0,
        }
        for name, part in parts.items()
    ]
    optimiser = torch.optim.AdamW(groups, betas=BETAS, eps=EPSILON)
    expansion, average = Expansion(sharing, "cpu"), start

    def stored():
        return parts | {TABLE: torch.cat([parts[TABLE], parts["factor_weight"]])}

    for active, heads, targets in batches:
        columns = expansion.columns(stored()[TABLE])
        rounding = (columns * WEIGHT_SCALE).round() / WEIGHT_SCALE - columns
        units = first_units(parts | {TABLE: expansion.spread(columns + rounding.detach())}, active)
        optimiser.zero_grad()
        value_loss(outputs(parts, hidden, units, heads), targets).backward()
        optimiser.step()
        average = {name: old.lerp(stored()[name].detach(), 1 / 3) for name, old in average.items()}
    return average
