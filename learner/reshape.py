"""Start a net of another shape with as much of an old one as fits."""

import torch

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, hidden_of, holds
from pocketzero.engine.rules import States
from pocketzero.learner.model import Weights, first_units
from pocketzero.learner.quantise import to_floats


def widened(old: Weights, fresh: Weights) -> Weights:
    """`fresh` with `old` in its first units. No old unit or output reads a new unit yet."""
    weights = {name: tensor.clone() for name, tensor in fresh.items()}
    for name, tensor in old.items():
        if name in ("hidden_weight", "output_weight"):
            weights[name][:, :, : tensor.shape[2]] = 0
        weights[name][tuple(map(slice, tensor.shape))] = tensor
    return weights


def reshaped(inputs: Inputs, layers: Layers, fresh: Weights, states: States) -> Weights:
    """`fresh` with the first-layer units that tell most in `states`, and what can read them."""
    old, hidden = to_floats(layers), hidden_of(fresh)
    reader = "hidden_weight" if "hidden_weight" in old else "output_weight"
    units = first_units(old, torch.from_numpy(inputs.encode(states)[0]))
    telling = units.std(0) * old[reader].norm(dim=(0, 2))
    kept = telling.topk(min(hidden[0], len(telling))).indices
    first = {"input_weight": old["input_weight"][:, kept], "input_bias": old["input_bias"][kept]}
    narrowed = old | first | {reader: old[reader][:, kept]}
    return widened(narrowed if holds(hidden, narrowed) else first, fresh)
