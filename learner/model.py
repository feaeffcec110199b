"""The value net in floating point. engine/include/pocketzero/net.hpp is its integer twin."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from pocketzero.engine import rows
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import layer_shapes

Weights = Mapping[str, Tensor]
TOP = 255 / 256  # Where the first activation clips.


def initial_weights(
    inputs: Inputs, hidden: Sequence[int], seed: int, outputs: int = 1
) -> dict[str, Tensor]:
    """Sums start inside the activation's live range, and values start near 0."""
    generator = torch.Generator().manual_seed(seed)
    spread = {
        "input_weight": 0.15 / inputs.max_active**0.5,
        "hidden_weight": 1.5 / hidden[0] ** 0.5,
        "output_weight": 0.5 / hidden[-1] ** 0.5,
    }
    centre = {"input_bias": 0.35, "hidden_bias": 0.35}
    return {
        name: torch.randn(shape, generator=generator) * spread.get(name, 0) + centre.get(name, 0)
        for name, shape in layer_shapes(inputs, hidden, outputs).items()
    }


class NativeRowSums(torch.autograd.Function):
    """What `embedding_row_sums` computes, several times as fast on a CPU."""

    @staticmethod
    def forward(context: Any, table: Tensor, active: Tensor) -> Tensor:
        context.active, context.shape = active, table.shape
        sums = table.new_empty(len(active), table.shape[1])
        rows.gather(table.detach().contiguous().numpy(), active.numpy(), sums.numpy())
        return sums

    @staticmethod
    def backward(context: Any, terms: Tensor) -> tuple[Tensor, None]:
        gradient = terms.new_zeros(context.shape)
        rows.scatter(gradient.numpy(), context.active.numpy(), terms.contiguous().numpy())
        return gradient, None


def embedding_row_sums(table: Tensor, active: Tensor) -> Tensor:
    padded = functional.pad(table, (0, 0, 0, 1))
    return functional.embedding_bag(active, padded, mode="sum", padding_idx=len(table))


def first_sums(weights: Weights, active: Tensor) -> Tensor:
    row_sums = NativeRowSums.apply if active.is_cpu else embedding_row_sums
    sums: Tensor = row_sums(weights["input_weight"], active)
    return sums + weights["input_bias"]


def outputs(weights: Weights, active: Tensor, heads: Tensor) -> Tensor:
    """Each position's logits. A value, for the mover, is the tanh of one."""
    units = functional.hardtanh(first_sums(weights, active), 0, TOP)
    units = units * units
    found = []
    for head in range(len(weights["output_bias"])):
        last = units
        if "hidden_weight" in weights:
            last = torch.addmm(weights["hidden_bias"][head], last, weights["hidden_weight"][head])
            last = functional.hardtanh(last, 0, 1)
        found.append(
            torch.addmm(weights["output_bias"][head], last, weights["output_weight"][head])
        )
    if len(found) == 1:
        return found[0]
    return torch.stack(found).take_along_dim(heads[None, :, None], 0)[0]


def logits(weights: Weights, active: Tensor, heads: Tensor) -> Tensor:
    """Of a value net, which has one output."""
    return outputs(weights, active, heads)[:, 0]


def unit_health(weights: Weights, active: Tensor) -> dict[str, float]:
    """How much of the first layer is clipped: units that always are, and single activations."""
    sums = first_sums(weights, active)
    low, high = sums <= 0, sums >= TOP
    shares = {
        "dead_units": low.all(0),
        "saturated_units": high.all(0),
        "dead_activations": low,
        "saturated_activations": high,
    }
    return {name: share.float().mean().item() for name, share in shares.items()}
