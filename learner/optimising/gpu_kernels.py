"""Triton kernels for the learner's first layer on a GPU. bindings/rows.cpp is their twin on a CPU.

Each program works on a tile, whose sides are powers of two and may overhang the data. Names in
capitals are fixed when a kernel is compiled.
"""

import os

import triton
import triton.language as tl
from triton.language import constexpr, tensor

os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")  # Triton warns unless this is chosen.


@triton.jit
def forward(
    layer: tensor,
    active: tensor,
    bias: tensor,
    units: tensor,
    INPUTS: constexpr,
    WIDTH: constexpr,
    SLOTS: constexpr,
    TOP: constexpr,
    TILE_SLOTS: constexpr,
    TILE_UNITS: constexpr,
) -> None:
    """Write some of one position's activations."""
    position = tl.program_id(0).to(tl.int64)
    unit = tl.program_id(1) * TILE_UNITS + tl.arange(0, TILE_UNITS)
    is_unit = unit < WIDTH
    sums = tl.zeros((TILE_SLOTS, TILE_UNITS), tl.int32)
    for first in range(0, SLOTS, TILE_SLOTS):
        slot = first + tl.arange(0, TILE_SLOTS)
        row = tl.load(active + position * SLOTS + slot, slot < SLOTS, INPUTS)[:, None]
        sums += tl.load(layer + row * WIDTH + unit, (row < INPUTS) & is_unit, 0)
    total = tl.sum(sums, 0) / 256 + tl.load(bias + unit, is_unit, 0)
    clipped = tl.minimum(tl.maximum(total, 0), TOP)
    tl.store(units + position * WIDTH + unit, clipped * clipped, is_unit)


@triton.jit
def backward(
    gradient: tensor,
    active: tensor,
    units: tensor,
    slopes: tensor,
    INPUTS: constexpr,
    WIDTH: constexpr,
    SLOTS: constexpr,
    TOP: constexpr,
    TILE_SLOTS: constexpr,
    TILE_UNITS: constexpr,
) -> None:
    """Add some of one position's gradient to each of its rows, and to the bias in row INPUTS."""
    position = tl.program_id(0).to(tl.int64)
    unit = tl.program_id(1) * TILE_UNITS + tl.arange(0, TILE_UNITS)
    is_unit = unit < WIDTH
    squared = tl.load(units + position * WIDTH + unit, is_unit, 0)
    slope = tl.load(slopes + position * WIDTH + unit, is_unit, 0)
    term = tl.where(squared < TOP * TOP, 2 * slope * tl.sqrt(squared), 0)
    tl.atomic_add(gradient + INPUTS * WIDTH + unit, term, is_unit, sem="relaxed")
    terms = tl.broadcast_to(term[None, :], (TILE_SLOTS, TILE_UNITS))
    for first in range(0, SLOTS, TILE_SLOTS):
        slot = first + tl.arange(0, TILE_SLOTS)
        row = tl.load(active + position * SLOTS + slot, slot < SLOTS, INPUTS)[:, None]
        tl.atomic_add(gradient + row * WIDTH + unit, terms, (row < INPUTS) & is_unit, sem="relaxed")


@triton.jit
def value_loss(
    units: tensor,
    heads: tensor,
    targets: tensor,
    weight: tensor,
    bias: tensor,
    slopes: tensor,
    weight_gradient: tensor,
    bias_gradient: tensor,
    loss: tensor,
    count: tensor,
    WIDTH: constexpr,
    HEADS: constexpr,
    TILE_POSITIONS: constexpr,
    TILE_UNITS: constexpr,
) -> None:
    """Add some positions to the mean squared error and its gradients, and write their `slopes`."""
    position = tl.program_id(0) * TILE_POSITIONS + tl.arange(0, TILE_POSITIONS)
    unit = tl.arange(0, TILE_UNITS)
    is_position, is_unit = position < count, unit < WIDTH
    place = position[:, None].to(tl.int64) * WIDTH + unit
    inside = is_position[:, None] & is_unit
    head = tl.load(heads + position, is_position, 0)
    below = tl.load(units + place, inside, 0)
    own_weight = tl.load(weight + head[:, None] * WIDTH + unit, inside, 0)
    logit = tl.sum(below * own_weight, 1) + tl.load(bias + head)
    value = 2 * tl.sigmoid(2 * logit) - 1
    miss = tl.where(is_position, value - tl.load(targets + position, is_position, 0), 0)
    slope = 2 * miss * (1 - value * value) / count
    tl.store(slopes + place, slope[:, None] * own_weight, inside)
    tl.atomic_add(loss, tl.sum(miss * miss) / count, sem="relaxed")
    for index in range(HEADS):
        own = tl.where(head == index, slope, 0)
        term = tl.sum(own[:, None] * below, 0)
        tl.atomic_add(weight_gradient + index * WIDTH + unit, term, is_unit, sem="relaxed")
        tl.atomic_add(bias_gradient + index, tl.sum(own), sem="relaxed")


@triton.jit
def gather(
    gradient: tensor,
    stored_gradient: tensor,
    images: tensor,
    factors: tensor,
    INPUTS: constexpr,
    BLOCKS: constexpr,
    FACTOR_SLOTS: constexpr,
    COLUMNS: constexpr,
    TILE_ROWS: constexpr,
    TILE_COLUMNS: constexpr,
) -> None:
    """Move the whole layer's gradient to some inputs' stored rows, and to their factors' rows."""
    row = tl.program_id(0) * TILE_ROWS + tl.arange(0, TILE_ROWS)[:, None]
    column = tl.arange(0, TILE_COLUMNS)
    inside = (row < INPUTS) & (column < COLUMNS)
    total = tl.zeros((TILE_ROWS, TILE_COLUMNS), tl.float32)
    for block in tl.static_range(BLOCKS):
        image = tl.load(images + block * INPUTS + row, row < INPUTS, 0)
        place = gradient + (image * BLOCKS + block) * COLUMNS + column
        total += tl.load(place, inside, 0)
        tl.store(place, 0, inside)
    tl.store(stored_gradient + row * COLUMNS + column, total, inside)
    for slot in tl.static_range(FACTOR_SLOTS):
        factor = tl.load(factors + row * FACTOR_SLOTS + slot, row < INPUTS, 0)
        place = stored_gradient + (INPUTS + factor - 1) * COLUMNS + column
        tl.atomic_add(place, total, inside & (factor > 0), sem="relaxed")


@triton.jit
def adam(
    gradients: tensor,
    weights: tensor,
    means: tensor,
    squares: tensor,
    averages: tensor,
    penalties: tensor,
    grids: tensor,
    steps: tensor,
    rates: tensor,
    blends: tensor,
    DECAY: constexpr,
    BOUND: constexpr,
    BETA1: constexpr,
    BETA2: constexpr,
    EPSILON: constexpr,
    FACTOR_RATE: constexpr,
    INPUTS: constexpr,
    ROWS: constexpr,
    COLUMNS: constexpr,
    TILE_ROWS: constexpr,
    TILE_COLUMNS: constexpr,
) -> None:
    """Apply AdamW, the penalty, the clamp and the running average, and zero the gradients."""
    row = tl.program_id(0) * TILE_ROWS + tl.arange(0, TILE_ROWS)[:, None]
    column = tl.arange(0, TILE_COLUMNS)
    place = row * COLUMNS + column
    inside = (row < ROWS) & (column < COLUMNS)
    gradient = tl.load(gradients + place, inside, 0)
    tl.store(gradients + place, 0, inside)
    penalty = tl.load(penalties + row, row < ROWS, -1)
    learns = inside & (penalty >= 0)

    mean = BETA1 * tl.load(means + place, learns, 0) + (1 - BETA1) * gradient
    square = BETA2 * tl.load(squares + place, learns, 0) + (1 - BETA2) * gradient * gradient
    step = tl.load(steps)
    spread = tl.sqrt(square / (1 - tl.exp(step * tl.log(BETA2))))
    rate = tl.load(rates) * tl.where(row < INPUTS, 1, FACTOR_RATE)
    own_rate = rate / (1 - tl.exp(step * tl.log(BETA1))) / (spread + EPSILON)
    weight = tl.load(weights + place, learns, 0) * (1 - rate * DECAY) - own_rate * mean

    pull = own_rate * penalty / (tl.load(grids + row, row < ROWS, 1) + tl.abs(weight))
    weight -= _clamped(weight, pull)
    weight = _clamped(weight, BOUND)
    average = tl.load(averages + place, learns, 0)
    tl.store(averages + place, average + tl.load(blends) * (weight - average), learns)
    tl.store(weights + place, weight, learns)
    tl.store(means + place, mean, learns)
    tl.store(squares + place, square, learns)


@triton.jit
def expand(
    weights: tensor,
    layer: tensor,
    images: tensor,
    factors: tensor,
    BOUND: constexpr,
    INPUTS: constexpr,
    BLOCKS: constexpr,
    FACTOR_SLOTS: constexpr,
    COLUMNS: constexpr,
    TILE_ROWS: constexpr,
    TILE_COLUMNS: constexpr,
) -> None:
    """Write some inputs' rows of the whole integer layer, from the stored weights."""
    row = tl.program_id(0) * TILE_ROWS + tl.arange(0, TILE_ROWS)[:, None]
    column = tl.arange(0, TILE_COLUMNS)
    inside = (row < INPUTS) & (column < COLUMNS)
    total = tl.load(weights + row * COLUMNS + column, inside, 0)
    for slot in tl.static_range(FACTOR_SLOTS):
        factor = tl.load(factors + row * FACTOR_SLOTS + slot, row < INPUTS, 0)
        shared = weights + (INPUTS + factor - 1) * COLUMNS + column
        total += tl.load(shared, inside & (factor > 0), 0)
    rounded = tl.floor(_clamped(total, BOUND) * 256 + 0.5).to(tl.int16)
    for block in tl.static_range(BLOCKS):
        image = tl.load(images + block * INPUTS + row, row < INPUTS, 0)
        tl.store(layer + (image * BLOCKS + block) * COLUMNS + column, rounded, inside)


@triton.jit
def _clamped(value: tensor, bound: tensor) -> tensor:
    """Limit a value to the range from -`bound` to `bound`. NaN stays NaN, so that it is noticed."""
    return tl.where(value > bound, bound, tl.where(value < -bound, -bound, value))
