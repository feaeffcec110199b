"""Native sums of table rows, and their gradient: the learner's first layer on a CPU."""

from ctypes import CDLL, c_int, c_int64, c_void_p
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.compiler import load_library

Floats = NDArray[np.float32]


@cache
def load_kernels(width: int) -> CDLL:
    signature = (None, c_void_p, c_void_p, c_int64, c_int, c_int, c_void_p)
    signatures = {"pz_gather": signature, "pz_scatter": signature}
    return load_library("learner", "rows", f"constexpr int WIDTH = {width};", signatures)


def gather(table: Floats, active: NDArray[np.int32], sums: Floats) -> None:
    """Set each row of `sums` to the sum of the rows that `active` lists, up to its padding."""
    kernels = load_kernels(table.shape[1])
    kernels.pz_gather(table.ctypes, active.ctypes, *active.shape, len(table), sums.ctypes)


def scatter(table: Floats, active: NDArray[np.int32], terms: Floats) -> None:
    """Add each row of `terms` to the rows of `table` that `active` lists."""
    kernels = load_kernels(table.shape[1])
    kernels.pz_scatter(table.ctypes, active.ctypes, *active.shape, len(table), terms.ctypes)
