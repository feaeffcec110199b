"""Check each array before C reads it, since C trusts its type and its size."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pocketzero.errors import UserError


def checked(array: Any, name: str, dtype: DTypeLike, *shape: int | None) -> NDArray[Any]:
    """Return the array in C's layout. Raise UserError if it has another type or shape.

    In `shape`, None stands for any length.
    """
    fits = (
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True))
    )
    if not fits:
        form = " x ".join("any" if length is None else str(length) for length in shape)
        found = f"{array.shape} of {array.dtype}" if isinstance(array, np.ndarray) else type(array)
        raise UserError(f"The {name} must be an array of {form} {np.dtype(dtype)}, not {found}.")
    return np.ascontiguousarray(array)
