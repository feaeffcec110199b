"""How a first layer is built from far fewer weights than it uses.

An input's row is its own weights plus those of its factors, which other inputs have too. The layer
has one block of such columns for each symmetry, with the rows moved to their inputs' images.
"""

from ctypes import CDLL, c_bool, c_int, c_int64, c_void_p
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pocketzero import UserError
from pocketzero.engine.compiler import Signatures, load_library
from pocketzero.engine.inputs import Inputs

ENCODINGS = 2_000_000  # That the search for each input's images takes.
MOST_FACTORS = 16
NO_FACTOR = 2**40

_SIGNATURES: Signatures = {
    "pz_signatures": (c_bool, c_int64, c_void_p),
    "pz_factors": (c_int, c_int, c_void_p),
}


@dataclass(frozen=True, eq=False)
class Sharing:
    images: NDArray[np.int32]  # Blocks x inputs. The first block moves nothing.
    factors: NDArray[np.int32]  # Inputs x slots. Factors count from 1, and 0 is an empty slot.

    @staticmethod
    def none(size: int) -> "Sharing":
        return Sharing(np.arange(size, dtype=np.int32)[None], np.zeros((size, 0), np.int32))

    @property
    def blocks(self) -> int:
        return len(self.images)

    @property
    def size(self) -> int:
        return len(self.factors)

    @property
    def factor_count(self) -> int:
        return int(self.factors.max(initial=0))

    def common(self, shared: NDArray[Any]) -> NDArray[Any]:
        """What each input's row takes from the factors' rows."""
        sums: NDArray[Any] = np.pad(shared, ((1, 0), (0, 0)))[self.factors].sum(1)
        return sums

    def spread(self, columns: NDArray[Any]) -> NDArray[Any]:
        """The whole layer, from its first block."""
        return np.hstack([columns[np.argsort(image)] for image in self.images])


def sharing_for(inputs: Inputs, width: int, shares: bool = True) -> Sharing:
    """With the largest group of symmetries whose size divides the width."""
    if not shares:
        return Sharing.none(inputs.size)
    images = _images(inputs)
    group = max((group for group in _groups(images) if width % len(group) == 0), key=len)
    return Sharing(images[group], _factors(inputs))


@cache
def _images(inputs: Inputs) -> NDArray[np.int32]:
    """Where each symmetry moves each input: to the one that is active in its positions' images.

    Inputs that no random game reaches stay where they are. So do all, if the symmetries do more to
    this input set than to reorder it.
    """
    count, unmoved = inputs.symmetries, Sharing.none(inputs.size).images
    signatures = np.zeros((count, inputs.size), np.uint64)
    if count == 1 or not _library(inputs).pz_signatures(ENCODINGS // count**2, signatures.ctypes):
        return unmoved
    if (np.sort(signatures) != np.sort(signatures[0])).any():
        return unmoved
    order = np.argsort(signatures, kind="stable")
    images = order[:, np.argsort(order[0])].astype(np.int32)
    return np.array(list({image.tobytes(): image for image in images}.values()))


def _groups(images: NDArray[np.int32]) -> list[list[int]]:
    """All the symmetries, and the groups that one or two of them generate."""
    number = {image.tobytes(): index for index, image in enumerate(images)}
    product = [[number.get(a[b].tobytes(), 0) for b in images] for a in images]
    groups = [list(range(len(images)))]
    for pair in combinations_with_replacement(range(len(images)), 2):
        group = [0]
        for member in group:
            group += {product[member][generator] for generator in pair} - set(group)
        groups.append(sorted(group))
    return groups


@cache
def _factors(inputs: Inputs) -> NDArray[np.int32]:
    labels = np.full((inputs.size, MOST_FACTORS), NO_FACTOR, np.int64)
    if (slots := _library(inputs).pz_factors(MOST_FACTORS, labels.ctypes)) > MOST_FACTORS:
        raise UserError(f"An input of {inputs.name} has {slots} factors. Use up to {MOST_FACTORS}.")
    labels = labels[:, :slots]
    numbers = np.searchsorted(np.unique(labels), labels) + 1
    return np.where(labels == NO_FACTOR, 0, numbers).astype(np.int32)


@cache
def _library(inputs: Inputs) -> CDLL:
    return load_library(inputs.game.name, "sharing", inputs.game.prelude(inputs.name), _SIGNATURES)
