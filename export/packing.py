"""A net's numbers as text. `unpacker` in engine/include/pocketzero/bot.hpp reads it back.

The alphabet is U+3400..U+9FFF and U+AC00..U+D7A3, which has no control, combining or direction
characters. Input weights go two to a character, as 197 multiples of one step each. All other
numbers take a character each.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pocketzero import UserError
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, layer_shapes

LEVELS = 197
TOP_LEVEL = LEVELS // 2
TOP_SINGLE = LEVELS**2 // 2
FIRST_BLOCK = 0xA000 - 0x3400


def snap(weights: NDArray[np.int16], step: int) -> NDArray[np.int16]:
    return np.array(np.clip(np.rint(weights / step), -TOP_LEVEL, TOP_LEVEL) * step, np.int16)


def best_step(weights: NDArray[np.int16]) -> int:
    """The step that loses least. It loses nothing for weights that were snapped before."""
    values, counts = np.unique(weights, return_counts=True)
    steps = range(1, int(abs(values.astype(int)).max()) // TOP_LEVEL + 2)
    steps_and_common = [*steps, max(1, int(np.gcd.reduce(values)))]
    return min(steps_and_common, key=lambda s: (snap(values, s) - values * 1.0) ** 2 @ counts)


def packable(layers: Layers) -> Layers:
    """The nearest net that packs exactly."""
    weights = layers["input_weight"]
    return {**layers, "input_weight": snap(weights, best_step(weights))}


def paired_count(input_weights: int) -> int:
    return input_weights - input_weights % 2


def packed_length(inputs: Inputs, hidden: Sequence[int]) -> int:
    numbers = sum(math.prod(shape) for shape in layer_shapes(inputs, hidden).values())
    return numbers - paired_count(inputs.size * hidden[0]) // 2


def pack(numbers: NDArray[np.int16], paired: int, step: int) -> str:
    if (snap(numbers[:paired], step) != numbers[:paired]).any():
        raise ValueError("the input weights are not on the packing's levels")
    levels, singles = numbers[:paired].astype(int) // step + TOP_LEVEL, numbers[paired:].astype(int)
    if (abs(singles) > TOP_SINGLE).any():
        raise UserError(f"The net has a number beyond {TOP_SINGLE}, which cannot be packed.")
    codes = np.concatenate([levels[0::2] + LEVELS * levels[1::2], singles + TOP_SINGLE])
    points = np.where(codes < FIRST_BLOCK, 0x3400 + codes, 0xAC00 + codes - FIRST_BLOCK)
    return "".join(map(chr, points.tolist()))
