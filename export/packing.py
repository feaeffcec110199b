"""A net's numbers as text. `unpacker` in engine/include/pocketzero/bot.hpp reads it back.

The alphabet is U+3400..U+9FFF and U+AC00..U+D7A3, which has no control, combining or direction
characters. The numbers are the digits of one long number in a mixed base, so no bit of a character
is wasted. An input weight is a multiple of one step, at most `top` steps from 0. Any other number
takes 16 bits.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Layers, layer_shapes

FIRST_BLOCK = 0xA000 - 0x3400
BASE = FIRST_BLOCK + 0xD7A4 - 0xAC00
FLOOR = 2**30  # The coder's state stays at least this large, so that it wastes next to nothing.
TOPS = range(98, 62, -1)  # A tight limit gives up levels before it gives up units.
TOP_OTHER = 2**15


def snap(weights: NDArray[np.int16], step: int, top: int) -> NDArray[np.int16]:
    return np.array(np.clip(np.rint(weights / step), -top, top) * step, np.int16)


def best_step(weights: NDArray[np.int16], top: int) -> int:
    """The step that loses least. It loses nothing for weights that were snapped before."""
    values, counts = np.unique(weights, return_counts=True)
    steps = [*range(1, int(abs(values.astype(int)).max()) // top + 2), grid_of(weights)[0]]
    return min(steps, key=lambda step: (snap(values, step, top) - values * 1.0) ** 2 @ counts)


def grid_of(weights: NDArray[np.int16]) -> tuple[int, int]:
    """The step and the top that hold these weights exactly."""
    step = max(1, int(np.gcd.reduce(weights, axis=None)))
    return step, int(abs(weights.astype(int)).max()) // step


def packable(layers: Layers, top: int) -> Layers:
    """The nearest net whose input weights need no more levels than that."""
    weights = layers["input_weight"]
    return {**layers, "input_weight": snap(weights, best_step(weights, top), top)}


def packed_length(inputs: Inputs, hidden: Sequence[int], top: int) -> int:
    """At least the length of any such net's text."""
    weights, *others = map(math.prod, layer_shapes(inputs, hidden).values())
    return math.ceil(
        weights * math.log(2 * top + 1, BASE) + sum(others) * math.log(2 * TOP_OTHER + 1, BASE) + 4
    )


def pack(numbers: NDArray[np.int16], count: int) -> str:
    """The first `count` numbers are the input weights."""
    step, top = grid_of(numbers[:count])
    digits = [(number // step + top, 2 * top + 1) for number in numbers[:count].tolist()]
    digits += [(number + TOP_OTHER, 2 * TOP_OTHER + 1) for number in numbers[count:].tolist()]
    state, codes = FLOOR, []
    for digit, levels in reversed(digits):  # What goes in last comes out first.
        state = state * levels + digit
        while state >= FLOOR * BASE:
            state, code = divmod(state, BASE)
            codes.append(code)
    while state:
        state, code = divmod(state, BASE)
        codes.append(code)
    points = (0x3400 + code if code < FIRST_BLOCK else 0x4000 + code for code in reversed(codes))
    return "".join(map(chr, points))
