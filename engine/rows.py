"""Kernels for the learner's first layer on a CPU: activations, their gradient, and AdamW."""

from ctypes import CDLL, POINTER, Structure, c_float, c_int, c_int64, c_void_p
from functools import cache

from pocketzero.engine.compiler import load_library


class AdamStep(Structure):
    """bindings/rows.cpp explains these."""

    _fields_ = tuple(
        (name, c_float)
        for name in ("rate", "keep", "epsilon", "beta1", "beta2", "bound", "blend", "grid")
    )


@cache
def load_kernels(width: int) -> CDLL:
    rows = (None, c_void_p, c_void_p, c_int64, c_int, c_int, c_void_p, c_void_p)
    adam = (None, POINTER(AdamStep), c_int64, *[c_void_p] * 6)
    signatures = {"pz_forward": rows, "pz_backward": rows, "pz_adam": adam}
    prelude = f"constexpr int WIDTH = {width};"
    return load_library("learner", "rows", prelude, signatures, ["-fno-trapping-math"])
