"""Kernels for the learner's first layer on a CPU: activations, their gradient, and AdamW."""

from ctypes import CDLL, POINTER, Structure, c_float, c_int, c_int64, c_void_p
from functools import cache

from pocketzero.engine.native.compiler import Signatures, load_library


class AdamStep(Structure):
    """bindings/rows.cpp explains these."""

    _fields_ = tuple(
        (name, c_float)
        for name in ("rate", "keep", "epsilon", "beta1", "beta2", "blend", "factor_rate")
    )


class Table(Structure):
    """And these."""

    _fields_ = (
        *((name, c_int64) for name in ("inputs", "rows", "slots")),
        *((name, c_void_p) for name in ("images", "factors", "weights", "means", "squares")),
        *((name, c_void_p) for name in ("averages", "penalties", "steps", "gradients")),
        *((name, c_void_p) for name in ("factor_gradients", "layer")),
        ("bound", c_float),
    )


@cache
def load_kernels(width: int, columns: int) -> CDLL:
    rows = (None, c_void_p, c_void_p, c_int64, c_int, c_int, c_void_p, c_void_p)
    signatures: Signatures = {
        "pz_forward": rows,
        "pz_value_loss": (c_float, c_int64, *[c_void_p] * 8),
        "pz_backward": rows,
        "pz_expand": (None, POINTER(Table)),
        "pz_adam": (None, POINTER(Table), POINTER(AdamStep)),
    }
    prelude = f"constexpr int WIDTH = {width}, COLUMNS = {columns};"
    return load_library("learner", "rows", prelude, signatures, ["-fno-trapping-math"])
