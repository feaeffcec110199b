"""Start a net of another shape with as much of an old one as fits."""

from collections.abc import Sequence

import numpy as np
import torch

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import GENERATOR, WEIGHT_SCALE, Layers, sharing_of, stored_rows
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.engine.rules.states import States
from pocketzero.learner.models.model import Weights, first_units
from pocketzero.learner.models.quantise import to_floats


def reshaped(
    inputs: Inputs,
    old_hidden: Sequence[int],
    layers: Layers,
    hidden: Sequence[int],
    fresh: Weights,
    sharing: Sharing,
    states: States | None = None,
) -> Weights:
    """Return a copy of the stored weights `fresh`, with the old net in their first columns.

    If the new net has too few columns, it gets the old ones that matter most in `states`. No old
    unit reads a new unit yet. Later layers stay fresh if they cannot hold the old ones.
    """
    old = to_floats(layers)
    before = sharing_of(layers)
    weights = {name: tensor.detach().to("cpu", copy=True) for name, tensor in fresh.items()}
    reader = "hidden_weight" if len(old_hidden) == 2 else "output_weight"
    # A net that is tied in another way becomes the first block.
    blocks = sharing.blocks if before.blocks == sharing.blocks else 1
    units = torch.arange(len(old["input_bias"])).view(blocks, -1)
    table = weights["input_weight"]
    if states is not None and units.shape[1] > table.shape[1]:
        importance = old[reader].norm(dim=(0, 2))
        if not inputs.patterns:  # Their rows are not among the old weights.
            importance *= first_units(old, torch.from_numpy(inputs.encode(states)[0])).std(0)
        units = units[:, importance[units].sum(0).topk(table.shape[1]).indices]
    places = torch.arange(len(weights["input_bias"])).view(sharing.blocks, -1)[:, : units.shape[1]]

    rows = old["input_weight"]
    if before.blocks == blocks and np.array_equal(before.factors, sharing.factors):
        rows = torch.from_numpy(stored_rows(layers)) / WEIGHT_SCALE
    table[:, places[0]] = 0
    table[: len(rows), places[0]] = rows[:, units[0]]
    weights["input_bias"][places] = old["input_bias"][units]
    if inputs.patterns:
        weights[GENERATOR] = old[GENERATOR]

    second, room = list(old_hidden[1:]), list(hidden[1:])
    if len(second) == len(room) and second <= room:
        weights["output_weight"][:] = 0
        weights[reader][:, :, : old[reader].shape[2]] = 0
        weights[reader][:, places[:blocks], : old[reader].shape[2]] = old[reader][:, units]
        for name in old.keys() - {"input_weight", "input_bias", reader}:
            weights[name][tuple(map(slice, old[name].shape))] = old[name]
    return weights


def holds(hidden: Sequence[int], blocks: int, old: Sequence[int], layers: Layers) -> bool:
    """Return whether a net of this shape and these blocks can equal the `old` one exactly."""
    is_tied_alike = sharing_of(layers).blocks == blocks
    if GENERATOR in layers and not is_tied_alike:  # One block sees the parts in one order only.
        return False
    # A net that is tied in another way must fit into the first block.
    first = hidden[0] if is_tied_alike else hidden[0] // blocks
    room = [first, *hidden[1:]]
    return len(room) == len(old) and all(a >= b for a, b in zip(room, old, strict=True))
