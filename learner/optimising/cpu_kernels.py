"""Kernels for the learner's first layer on a CPU: activations, their gradient, and AdamW."""

from ctypes import CDLL, POINTER, Structure, c_float, c_int, c_int64, c_void_p
from functools import cache

from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.sharing import Sharing


class AdamStep(Structure):
    """The coefficients of one AdamW step. It mirrors the struct in bindings/rows.cpp."""

    _fields_ = tuple(
        (name, c_float)
        for name in ("rate", "keep", "epsilon", "beta1", "beta2", "blend", "factor_rate")
    )


class CTable(Structure):
    """The sizes and addresses of the first layer's arrays, as in bindings/rows.cpp."""

    _fields_ = (
        ("inputs", c_int64),
        ("rows", c_int64),
        ("slots", c_int64),
        ("images", c_void_p),
        ("factors", c_void_p),
        ("weights", c_void_p),
        ("means", c_void_p),
        ("squares", c_void_p),
        ("averages", c_void_p),
        ("penalties", c_void_p),
        ("steps", c_void_p),
        ("gradients", c_void_p),
        ("factor_gradients", c_void_p),
        ("layer", c_void_p),
        ("bound", c_float),
    )


@cache
def load_kernels(width: int, columns: int) -> CDLL:
    """Build and load the kernels for a first layer of `width` units in blocks of `columns`."""
    rows = (None, c_void_p, c_void_p, c_int64, c_int, c_int, c_void_p, c_void_p)
    signatures: Signatures = {
        "pz_forward": rows,
        "pz_value_loss": (c_float, c_int64, *[c_void_p] * 8),
        "pz_backward": rows,
        "pz_average": (None, c_void_p, c_int, c_int64, c_int64),
        "pz_expand": (None, POINTER(CTable)),
        "pz_adam": (None, POINTER(CTable), POINTER(AdamStep)),
    }
    prelude = f"constexpr int WIDTH = {width}, COLUMNS = {columns};"
    return load_library("learner", "rows", prelude, signatures, ["-fno-trapping-math"])


def load_kernels_for(inputs: Inputs, width: int, sharing: Sharing) -> None:
    """Build the kernels that a trainer will need. Generated rows are read block by block too."""
    columns = width // sharing.blocks
    load_kernels(width, columns)
    if inputs.patterns:
        load_kernels(columns, columns)
