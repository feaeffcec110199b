"""The integer tensors of one net: their names, shapes, scales and bounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.definition.settings import check_hidden
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.patterns import UNITS, part_orders
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.errors import UserError

Layers = Mapping[str, NDArray[Any]]
Nets = Mapping[str, Layers]  # By name: one value net, or two Q-networks.


# A stored integer is a real number times its scale, as in include/pocketzero/scales.hpp.
WEIGHT_SCALE = 256  # All weights, and the input layer's bias.
BIAS_SCALE = 1024  # The biases of the hidden and output layers.
ACTIVATION_SCALE = 4096
VALUE_SCALE = 16384
LOGIT_SCALE = ACTIVATION_SCALE * WEIGHT_SCALE

LARGEST_WEIGHT = 2047
LARGEST_SUM = 30_000  # Of a position's rows.

MOST_WEIGHTS = 100_000_000  # In a first layer.

# The tensors of the layers after the first.
UPPER = "hidden_weight", "hidden_bias", "output_weight", "output_bias"
# A generator's first layer, and the number of tables that it fills. See patterns.py.
GENERATOR, GENERATOR_TABLES = "generator_weight", "generator_tables"
# The tensors that follow `input_weight`, in the engine's order.
LATER = GENERATOR_TABLES, GENERATOR, "input_bias", *UPPER
IMAGES, FACTORS, SHARED = "input_images", "input_factors", "input_shared"
# The tensors that say how `input_weight` was built. Only the learner and the packer need them.
PARTS = IMAGES, FACTORS, SHARED
# The tensors that a sparse first layer has in place of PARTS. See sparse.py.
SPARSE_PARTS = "sparse_inputs", "sparse_labels", "sparse_images", "sparse_rows"
UNTRAINED = GENERATOR_TABLES, *PARTS, *SPARSE_PARTS
# The tensors that hold int32 indices. All others hold int16 weights.
INDICES = IMAGES, FACTORS, *SPARSE_PARTS[:3]


def layer_shapes(
    inputs: Inputs, hidden: Sequence[int], outputs: int = 1
) -> dict[str, tuple[int, ...]]:
    """Return each trained tensor's shape, in the order in which the engine reads them."""
    shapes: dict[str, tuple[int, ...]] = {"input_weight": (inputs.rows, hidden[0])}
    if inputs.patterns:
        shapes[GENERATOR] = inputs.patterns.parts, UNITS
    shapes["input_bias"] = (hidden[0],)
    if len(hidden) == 2:
        shapes |= {
            "hidden_weight": (inputs.heads, *hidden),
            "hidden_bias": (inputs.heads, hidden[1]),
        }
    return shapes | {
        "output_weight": (inputs.heads, hidden[-1], outputs),
        "output_bias": (inputs.heads, outputs),
    }


def row_bound(inputs: Inputs) -> int:
    """Return how large an input's weights may be before a position's sum could overflow."""
    return min(LARGEST_WEIGHT, LARGEST_SUM // inputs.max_active)


def require_size(inputs: Inputs, hidden: Sequence[int]) -> None:
    """Raise UserError if the first layer would have more than MOST_WEIGHTS weights."""
    if inputs.size * hidden[0] > MOST_WEIGHTS:
        raise UserError(
            f"{hidden[0]} units on the {inputs.size:,} inputs of {inputs.name} are more than the "
            f"{MOST_WEIGHTS:,} weights that a first layer can have."
        )


def is_sparse(layers: Layers) -> bool:
    return SPARSE_PARTS[0] in layers


def sharing_of(layers: Layers) -> Sharing:
    if IMAGES in layers:
        return Sharing(layers[IMAGES], layers[FACTORS])
    return Sharing.none(len(layers["input_weight"]))


def stored_rows(layers: Layers) -> NDArray[np.int32]:
    """Return the first layer's independent weights: each input's own row, then each factor's."""
    sharing = sharing_of(layers)
    layer = layers["input_weight"].astype(np.int32)
    columns = layer[:, : layer.shape[1] // sharing.blocks]
    shared = layers.get(SHARED, columns[:0]).astype(np.int32)
    return np.vstack([columns - sharing.common(shared), shared], dtype=np.int32)


def first_layer(sharing: Sharing, columns: NDArray[Any], shared: NDArray[Any]) -> Layers:
    """Return `input_weight`, and its PARTS if any weights are shared.

    `columns` is the layer's first block, and `shared` holds the factors' rows within that block.
    """
    layer = {"input_weight": sharing.spread(columns).astype(np.int16)}
    if sharing.blocks == 1 and not sharing.factor_count:
        return layer
    parts = sharing.images, sharing.factors, shared.astype(np.int16)
    return layer | dict(zip(PARTS, parts, strict=True))


def flatten(
    inputs: Inputs, hidden: Sequence[int], layers: Layers, outputs: int = 1
) -> NDArray[np.int16]:
    """Return all weights and biases as one array, in the engine's order.

    Raise UserError if a tensor has the wrong type or shape, or if the net's sums can overflow.
    """
    for name, tensor in layers.items():
        kind = np.int32 if name in INDICES else np.int16
        if not tensor.ndim or tensor.dtype.kind != "i" or (tensor != tensor.astype(kind)).any():
            raise UserError(f"The net's tensor {name} must be an array of {kind.__name__}.")
    check_hidden(list(hidden), "The net's shape")
    shapes = layer_shapes(inputs, hidden, outputs)
    played = {name: t.shape for name, t in layers.items() if name not in UNTRAINED}
    tables = layers[GENERATOR_TABLES].tolist() if GENERATOR_TABLES in layers else None
    if played != shapes or tables != ([inputs.patterns.tables] if inputs.patterns else None):
        raise UserError(f"The net's tensors do not fit the input set {inputs.name}.")
    if not _parts_fit(layers):
        raise UserError(f"The net's tensors {', '.join(PARTS)} do not fit its first layer.")
    if not _sparse_parts_fit(layers):
        raise UserError(f"The net's tensors {', '.join(SPARSE_PARTS)} do not fit its first layer.")
    magnitude = {name: np.abs(layers[name].astype(np.int64)) for name in shapes}
    largest = magnitude["input_weight"].max(0)
    if inputs.patterns:  # The engine clips the rows that it generates.
        largest = np.maximum(largest, row_bound(inputs))
    worst = largest * inputs.max_active + magnitude["input_bias"]
    safe = worst.max() < 2**15
    if inputs.patterns:
        safe &= largest.max() * LARGEST_WEIGHT * UNITS < 2**30
    later_layers = ["hidden", "output"] if len(hidden) == 2 else ["output"]
    for layer in later_layers:
        worst = magnitude[f"{layer}_weight"].sum(1) * ACTIVATION_SCALE
        worst += (magnitude[f"{layer}_bias"] + 1) * (LOGIT_SCALE // BIAS_SCALE)
        safe &= worst.max() < 2**31
    if not safe:
        raise UserError("The net's weights are so large that its integer sums could overflow.")
    return np.concatenate([layers["input_weight"].ravel(), later_numbers(layers)], dtype=np.int16)


def later_numbers(layers: Layers) -> NDArray[np.int16]:
    """Return all that the engine reads after the first layer's rows.

    A generator begins with how each block sees the parts, as pocketzero/generator.hpp reads that.
    """
    tensors = [layers[name] for name in LATER if name in layers and name != GENERATOR_TABLES]
    if GENERATOR in layers:
        images = sharing_of(layers).images
        orders, choices = part_orders(images, layers[GENERATOR_TABLES][0], len(layers[GENERATOR]))
        tensors[:0] = np.array([len(images), len(orders)]), choices, orders
    return np.concatenate([tensor.ravel() for tensor in tensors], dtype=np.int16)


def _parts_fit(layers: Layers) -> bool:
    parts = [layers[name] for name in PARTS if name in layers]
    if [part.ndim for part in parts] != [2, 2, 2]:
        return not parts
    images, factors, shared = parts
    size, width = layers["input_weight"].shape
    return bool(
        images.shape[1] == len(factors) == size
        and len(images) * shared.shape[1] == width
        and (np.sort(images) == np.arange(size)).all()
        and ((factors >= 0) & (factors <= len(shared))).all()
    )


def _sparse_parts_fit(layers: Layers) -> bool:
    parts = [layers[name] for name in SPARSE_PARTS if name in layers]
    if [part.ndim for part in parts] != [1, 1, 2, 2]:
        return not parts
    kept, labels, images, rows = parts
    size, width = layers["input_weight"].shape
    return bool(
        images.shape[1] == len(rows) == len(kept) + len(labels)
        and len(images) * rows.shape[1] == width
        and (np.sort(images) == np.arange(len(rows))).all()
        and ((kept >= 0) & (kept < size)).all()
    )
