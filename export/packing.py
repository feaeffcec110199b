"""A net's weights as text, with no loss. engine/include/pocketzero/packing.hpp reads it back.

The alphabet is U+3400..U+9FFF and U+AC00..U+D7A3, which has no control, combining or direction
characters. The text is one long number in base 38,820, so each character carries 15.24 bits.
"""

import math
from ctypes import CDLL, c_bool, c_int64, c_void_p
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.native.compiler import load_library
from pocketzero.engine.nets.layers import (
    IMAGES,
    Layers,
    is_sparse,
    later_numbers,
    sharing_of,
    stored_rows,
)
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.engine.nets.sparse import SparseLayer

BITS = math.log2(38_820)  # The bits that one character carries.


def pack(layers: Layers) -> str:
    numbers = _numbers(layers)
    sparse = is_sparse(layers)
    text = np.empty(_library().pz_pack(numbers.ctypes, sparse, None, 0), "<u2")
    _library().pz_pack(numbers.ctypes, sparse, text.ctypes, len(text))
    return text.tobytes().decode("utf-16-le")


def packed_length(layers: Layers) -> int:
    return int(_library().pz_pack(_numbers(layers).ctypes, is_sparse(layers), None, 0))


def checksum(text: str) -> int:
    """Return the sum that a bot compares its weights with, as pocketzero/intact.hpp does."""
    total = 0
    for letter in text:
        total = (total * 31 + ord(letter)) % 2**32
    return total


def with_levels(layers: Layers, levels: int) -> Layers | None:
    """Return the net with the nearest input weights that have `levels` evenly spaced levels.

    Return None for a net that shares weights.
    """
    if IMAGES in layers:
        return None
    weights = layers["input_weight"]
    top = levels // 2
    steps = range(1, int(abs(weights).max()) // top + 2)
    grids = (np.clip(np.rint(weights / step), -top, top) * step for step in steps)
    nearest = min(grids, key=lambda grid: ((grid - weights) ** 2).sum())
    return {**layers, "input_weight": nearest.astype(np.int16)}


def _numbers(layers: Layers) -> NDArray[np.int32]:
    """List all that is packed. A sparse layer begins with its inputs and its factors' labels."""
    if not is_sparse(layers):
        return _table_numbers(sharing_of(layers), stored_rows(layers), layers)
    layer = SparseLayer.stored_in(layers)
    lists = _in_groups(layer.inputs, len(layer.images)), _in_groups(layer.labels, 1)
    return np.concatenate([*lists, _table_numbers(layer.sharing, layer.rows, layers)])


def _in_groups(numbers: NDArray[np.int32], group: int) -> NDArray[np.int32]:
    """List the count, the group's size, and each number's change since the group before."""
    changes = numbers - np.pad(numbers, (group, 0))[: len(numbers)]
    return np.concatenate([[len(numbers), group], changes], dtype=np.int32)


def _table_numbers(sharing: Sharing, rows: NDArray[np.int32], layers: Layers) -> NDArray[np.int32]:
    """List the sizes, each input's images and factors, the stored rows, and all other numbers.

    A row is its step and then its multiples of that. A row of zeros is a step of 0, and no more.
    """
    others = later_numbers(layers)
    sizes = sharing.size, sharing.blocks, rows.shape[1], sharing.factors.shape[1], len(rows)

    # A change of 0 stands for an input that stays in its place, or for an empty slot.
    indices = np.vstack([sharing.images, sharing.factors.T]).ravel()
    named = np.vstack([sharing.images != sharing.images[0], sharing.factors.T > 0]).ravel()
    differences = np.diff(indices[named], prepend=0)
    changes = np.zeros_like(indices)
    changes[named] = np.where(differences >= 0, differences + 1, differences)

    steps = abs(np.gcd.reduce(rows, axis=1, keepdims=True))
    listed = np.hstack([steps, rows // np.maximum(steps, 1)])
    kept = (steps > 0) | (np.arange(listed.shape[1]) == 0)
    return np.concatenate([[*sizes, len(others)], changes, listed[kept], others], dtype=np.int32)


@cache
def _library() -> CDLL:
    signatures = {"pz_pack": (c_int64, c_void_p, c_bool, c_void_p, c_int64)}
    return load_library("export", "packer", "", signatures)
