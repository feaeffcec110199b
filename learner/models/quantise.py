"""Convert between floating-point weights and the engine's integers."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import (
    BIAS_SCALE,
    GENERATOR,
    LARGEST_WEIGHT,
    UNTRAINED,
    WEIGHT_SCALE,
    Layers,
    row_bound,
)
from pocketzero.learner.models.model import Weights


def scale(name: str) -> int:
    """Return the integer that stands for 1.0 in the tensor with this name."""
    return BIAS_SCALE if name in ("hidden_bias", "output_bias") else WEIGHT_SCALE


def bounds(inputs: Inputs, hidden: Sequence[int]) -> dict[str, float]:
    """Return how large each tensor's weights may grow before an integer sum could overflow."""
    integers = {
        "input_weight": row_bound(inputs),
        GENERATOR: LARGEST_WEIGHT,
        "input_bias": 2047,
        "hidden_weight": min(2047, 500_000 // hidden[0]),
        "hidden_bias": 8191,
        "output_weight": min(2047, 500_000 // hidden[-1]),
        "output_bias": 8191,
    }
    return {name: limit / scale(name) for name, limit in integers.items()}


def to_integers(weights: Weights) -> Layers:
    return {
        name: (tensor.detach() * scale(name)).round().to("cpu", torch.int16).numpy()
        for name, tensor in weights.items()
    }


def to_floats(layers: Layers) -> dict[str, Tensor]:
    return {
        name: torch.tensor(tensor).float() / scale(name)
        for name, tensor in layers.items()
        if name not in UNTRAINED
    }
