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

from pocketzero.engine.native.cache import remembered
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.patterns import Patterns
from pocketzero.errors import UserError

FEWEST_ENCODINGS = 2_000_000  # Positions that the search for the inputs' images encodes, at least.
ENCODINGS_AN_INPUT = 100  # Positions per input that the search for images encodes in a large set.
MOST_FACTORS = 16  # Of one input.
NO_FACTOR = 2**40  # The label of an empty slot.

_SIGNATURES: Signatures = {
    "pz_signatures": (c_bool, c_int64, c_void_p),
    "pz_factors": (c_int, c_int, c_void_p),
}


@dataclass(frozen=True, eq=False)
class Sharing:
    """The weight sharing of a first layer: each input's images and its factors."""

    images: NDArray[np.int32]  # Blocks x inputs. The first block moves nothing.
    factors: NDArray[np.int32]  # Inputs x slots. Factors count from 1, and 0 is an empty slot.

    @staticmethod
    def none(size: int) -> "Sharing":
        """Return the sharing in which each of `size` inputs has only its own weights."""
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
        """Return, for each input, the sum of its factors' rows in `shared`."""
        sums: NDArray[Any] = np.pad(shared, ((1, 0), (0, 0)))[self.factors].sum(1)
        return sums

    def spread(self, columns: NDArray[Any]) -> NDArray[Any]:
        """Return the whole layer, given its first block."""
        return np.hstack([columns[np.argsort(image)] for image in self.images])


def sharing_for(inputs: Inputs, width: int, shares: bool = True) -> Sharing:
    """Return a layer's sharing, with the largest symmetry group whose size divides `width`."""
    if not shares:
        return Sharing.none(inputs.rows)
    images = _images(inputs)
    group = max((group for group in _groups(images) if width % len(group) == 0), key=len)
    return Sharing(images[group], factors_of(inputs))


def factor_images(inputs: Inputs, images: NDArray[np.int32]) -> NDArray[np.int32] | None:
    """Return where each block of `images` moves each factor, counted from 0.

    Return None if the symmetries do not simply permute the factors.
    """
    factors = factors_of(inputs)
    count = len(factor_labels(inputs))
    if len(images) == 1:
        return np.arange(count, dtype=np.int32)[None]
    if (signatures := _signatures(inputs)) is None:
        return None
    of_factors = np.zeros((len(images), 1 + count), np.uint64)
    for block, image in enumerate(images):
        symmetry = (signatures[:, image] == signatures[0]).sum(1).argmax()
        for slot in factors.T:
            np.add.at(of_factors[block], slot, signatures[symmetry])
    return _matching(of_factors[:, 1:])


@cache
def _images(inputs: Inputs) -> NDArray[np.int32]:
    """Return where each symmetry moves each input: to the one that is active in its images.

    Inputs that no random game reaches stay where they are. All inputs stay if the symmetries do not
    simply permute this input set.
    """
    signatures = _signatures(inputs)
    images = None if signatures is None else _stored_images(inputs.patterns, signatures)
    if images is None:
        return Sharing.none(inputs.rows).images
    return np.array(list({image.tobytes(): image for image in images}.values()))


def _stored_images(
    patterns: Patterns | None, signatures: NDArray[np.uint64]
) -> NDArray[np.int32] | None:
    """Match the stored rows. Patterns are too rare to match, so their parts stand for them."""
    if not patterns:
        return _matching(signatures)
    of_parts = np.array([patterns.sum_by_part(signature) for signature in signatures])
    is_seen = of_parts != 0
    # Tables that overlap have parts that are always active together, so each also names its table.
    of_tables = (of_parts * (of_parts >> 32)).reshape(len(signatures), patterns.tables, -1).sum(2)
    of_parts += of_tables.repeat(patterns.parts, 1) * is_seen
    parts, others = _matching(of_parts), _matching(signatures[:, patterns.inputs :])
    if parts is None or others is None:
        return None
    return patterns.stored_images(parts, others, is_seen[0])


@cache
def _signatures(inputs: Inputs) -> NDArray[np.uint64] | None:
    """Return each input's signature under each symmetry, or None if there is no symmetry.

    The shape is symmetries x inputs. A signature sums a random number for every position in whose
    image the input is active. bindings/sharing.cpp computes them.
    """
    count = inputs.symmetries
    if count == 1:
        return None
    library = _library(inputs)
    positions = max(FEWEST_ENCODINGS, ENCODINGS_AN_INPUT * min(inputs.rows, 200_000)) // count**2

    def compute() -> bytes:
        signatures = np.zeros((count, inputs.size), np.uint64)
        return signatures.tobytes() if library.pz_signatures(positions, signatures.ctypes) else b""

    # They take seconds, and several of a run's processes need them.
    stored = remembered(inputs.game.name, library, f"signatures of {positions}", compute)
    return np.frombuffer(stored, np.uint64).reshape(count, -1) if stored else None


def _matching(signatures: NDArray[np.uint64]) -> NDArray[np.int32] | None:
    """Return the index in each row of each number in the first row.

    Return None unless every row is a permutation of the first.
    """
    if (np.sort(signatures) != np.sort(signatures[0])).any():
        return None
    order = np.argsort(signatures, kind="stable")
    return order[:, np.argsort(order[0])].astype(np.int32)


def _groups(images: NDArray[np.int32]) -> list[list[int]]:
    """Return the group of all symmetries, and the subgroups that one or two of them generate."""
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
def factors_of(inputs: Inputs) -> NDArray[np.int32]:
    """Return each input's factors as `Sharing` holds them."""
    labels = _labels(inputs)
    numbers = np.searchsorted(factor_labels(inputs), labels) + 1
    return np.where(labels == NO_FACTOR, 0, numbers).astype(np.int32)


@cache
def factor_labels(inputs: Inputs) -> NDArray[np.int32]:
    """Return the game's own labels for the factors, ascending."""
    labels = _labels(inputs)
    return np.unique(labels[labels != NO_FACTOR]).astype(np.int32)


def _labels(inputs: Inputs) -> NDArray[np.int64]:
    labels = np.full((inputs.size, MOST_FACTORS), NO_FACTOR, np.int64)
    slots = _library(inputs).pz_factors(MOST_FACTORS, labels.ctypes)
    if slots > MOST_FACTORS:
        raise UserError(f"An input of {inputs.name} has {slots} factors. Use up to {MOST_FACTORS}.")
    if patterns := inputs.patterns:  # A pattern's parts already do what its factors would.
        unlabelled = np.full((patterns.stored_rows, MOST_FACTORS), NO_FACTOR, np.int64)
        labels = np.vstack([unlabelled, labels[patterns.inputs :]])
    return labels[:, :slots]


@cache
def _library(inputs: Inputs) -> CDLL:
    return load_library(inputs.game.name, "sharing", inputs.game.prelude(inputs.name), _SIGNATURES)
