"""The value net in floating point. engine/include/pocketzero/net.hpp is its integer twin."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import GENERATOR, layer_shapes
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.storage.records import UnitHealth

Weights = Mapping[str, Tensor]
TOP = 255 / 256  # Where the first activation clips.


def initial_weights(
    inputs: Inputs,
    hidden: Sequence[int],
    seed: int,
    outputs: int = 1,
    sharing: Sharing | None = None,
) -> dict[str, Tensor]:
    """Return random weights whose sums are in the activation's live range and values near 0.

    With `sharing`, the input weights are the stored ones: the inputs' own rows, and the factors'.
    """
    generator = torch.Generator().manual_seed(seed)
    spread = {
        "input_weight": 0.15 / inputs.most_terms**0.5,
        GENERATOR: 0.4,
        "hidden_weight": 1.5 / hidden[0] ** 0.5,
        "output_weight": 0.5 / hidden[-1] ** 0.5,
    }
    centre = {"input_bias": 0.35, "hidden_bias": 0.35}
    weights = {
        name: torch.randn(shape, generator=generator) * spread.get(name, 0) + centre.get(name, 0)
        for name, shape in layer_shapes(inputs, hidden, outputs).items()
    }
    if sharing:
        own = weights["input_weight"][:, : hidden[0] // sharing.blocks]
        weights["input_weight"] = functional.pad(own, (0, 0, 0, sharing.factor_count))
        for name in ("input_bias", "hidden_weight" if len(hidden) > 1 else "output_weight"):
            # All blocks start alike, so the net is symmetric.
            axis = min(1, weights[name].ndim - 1)
            first = weights[name].narrow(axis, 0, own.shape[1])
            weights[name] = torch.cat([first] * sharing.blocks, axis)
    return weights


def row_sums(table: Tensor, active: Tensor) -> Tensor:
    """Return the sum of each position's active rows. An index of `len(table)` adds nothing."""
    return functional.embedding_bag(active, functional.pad(table, (0, 0, 0, 1)), mode="sum")


class Expansion:
    """Expand the stored input weights to the whole first layer. See engine/nets/sharing.py."""

    def __init__(self, sharing: Sharing, device: str) -> None:
        self._size = sharing.size
        slots = (sharing.factors - 1) % (sharing.factor_count + 1)  # Empty ones become padding.
        self._factors = torch.tensor(slots, device=device)
        self._sources = torch.tensor(sharing.images.argsort().T.flatten(), device=device)

    def columns(self, stored: Tensor) -> Tensor:
        """Return the first block: each input's own row plus the rows of its factors."""
        own, shared = stored[: self._size], stored[self._size :]
        return own + row_sums(shared, self._factors) if len(shared) else own

    def spread(self, columns: Tensor) -> Tensor:
        """Return the whole layer: a copy of `columns` for each symmetry, with rows permuted."""
        return columns.index_select(0, self._sources).view(self._size, -1)


def first_sums(weights: Weights, active: Tensor) -> Tensor:
    """Return the first layer's pre-activations, as positions x units."""
    return row_sums(weights["input_weight"], active) + weights["input_bias"]


def first_units(weights: Weights, active: Tensor) -> Tensor:
    """Return the first layer's activations: its sums, clipped and squared."""
    return functional.hardtanh(first_sums(weights, active), 0, TOP) ** 2


def second_sums(weights: Weights, active: Tensor) -> Tensor:
    """Return the second layer's pre-activations, as heads x positions x units."""
    return first_units(weights, active) @ weights["hidden_weight"] + weights["hidden_bias"][:, None]


def outputs(weights: Weights, hidden: Sequence[int], units: Tensor, heads: Tensor) -> Tensor:
    """Return each position's logits, given its first layer's activations.

    The tanh of a logit is a value for the mover.
    """

    def layer(name: str, below: Tensor) -> Tensor:
        """Compute all heads in one product, and return each position's own."""
        weight, bias = weights[f"{name}_weight"], weights[f"{name}_bias"]
        if len(bias) == 1:
            return torch.addmm(bias[0], below, weight[0])
        every = functional.linear(below, weight.mT.flatten(0, 1), bias.flatten())
        own = heads[:, None, None].expand(-1, 1, bias.shape[1])
        return every.view(-1, *bias.shape).gather(1, own)[:, 0]

    if len(hidden) == 2:
        units = functional.hardtanh(layer("hidden", units), 0, 1)
    return layer("output", units)


def unit_health(weights: Weights, hidden: Sequence[int], active: Tensor) -> UnitHealth:
    """Return the shares of units that are always clipped, and of single clipped activations."""
    sums = first_sums(weights, active)
    low, high = sums <= 0, sums >= TOP
    shares = {
        "dead_units": low.all(0),
        "saturated_units": high.all(0),
        "dead_activations": low,
        "saturated_activations": high,
    }
    if len(hidden) == 2:
        second = second_sums(weights, active)
        shares["stuck_second_units"] = ((second <= 0) | (second >= 1)).all(1)
    return UnitHealth(**{name: share.float().mean().item() for name, share in shares.items()})
