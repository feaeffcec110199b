"""A first layer for an input set whose ties and factors are too many to list in a bot.

Only the frequent inputs keep rows of their own, tied as before. The bot asks the game's `factors`
for the rest. include/pocketzero/sparse.hpp builds the same layer from these parts.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import SPARSE_PARTS, Layers, sharing_of, stored_rows
from pocketzero.engine.nets.sharing import Sharing, factor_images, factor_labels, factors_of
from pocketzero.errors import UserError


@dataclass(frozen=True)
class SparseLayer:
    """Its rows are those of the kept inputs, and then those of the factors."""

    inputs: NDArray[np.int32]  # The kept ones. Each is followed by its images.
    labels: NDArray[np.int32]  # Of the factors, ascending.
    images: NDArray[np.int32]  # Blocks x rows: where each block moves a row.
    rows: NDArray[np.int32]  # The first block of each.

    @staticmethod
    def stored_in(layers: Layers) -> "SparseLayer":
        return SparseLayer(*(layers[name].astype(np.int32) for name in SPARSE_PARTS))

    @staticmethod
    def taken_from(inputs: Inputs, layers: Layers, wanted: NDArray[np.bool_]) -> "SparseLayer":
        """Keep the `wanted` inputs of an ordinary net, with their images.

        Factors are folded into the rows, unless the symmetries only reorder them.
        """
        sharing, rows = sharing_of(layers), stored_rows(layers)
        kept = _orbits(sharing.images, wanted)
        places = np.zeros(sharing.size, np.int32)
        places[kept] = np.arange(len(kept))
        images = places[sharing.images[:, kept]]
        same_factors = np.array_equal(sharing.factors, factors_of(inputs))
        moved = factor_images(inputs, sharing.images) if same_factors else None
        if moved is None:
            whole_rows = layers["input_weight"][kept, : rows.shape[1]].astype(np.int32)
            return SparseLayer(kept, kept[:0], images, whole_rows)
        images = np.hstack([images, len(kept) + moved], dtype=np.int32)
        rows = np.vstack([rows[kept], rows[sharing.size :]])
        return SparseLayer(kept, factor_labels(inputs), images, rows)

    @property
    def sharing(self) -> Sharing:
        return Sharing(self.images, np.zeros((len(self.rows), 0), np.int32))

    def only(self, rows: NDArray[np.bool_]) -> "SparseLayer":
        """Return it with these rows alone, which include all factors and each row's images."""
        places = (np.cumsum(rows) - 1).astype(np.int32)
        kept = self.inputs[rows[: len(self.inputs)]]
        return SparseLayer(kept, self.labels, places[self.images[:, rows]], self.rows[rows])

    def parts(self) -> Layers:
        tensors = self.inputs, self.labels, self.images, self.rows.astype(np.int16)
        return dict(zip(SPARSE_PARTS, tensors, strict=True))

    def input_weight(self, inputs: Inputs) -> NDArray[np.int16]:
        """Build the whole layer, with the game's present factors."""
        table = self.sharing.spread(self.rows).astype(np.int16)
        layer = np.zeros((inputs.size, table.shape[1]), np.int16)
        layer[self.inputs] = table[: len(self.inputs)]
        if len(self.labels):
            if not np.array_equal(self.labels, factor_labels(inputs)):
                raise changed_factors(inputs)
            shared = np.pad(table[len(self.inputs) :], ((1, 0), (0, 0)))
            for slot in factors_of(inputs).T:
                layer += shared[slot]
        return layer


def changed_factors(inputs: Inputs) -> UserError:
    return UserError(
        f"The factors of {inputs.name} changed after this student was made, and its bot needs "
        "them. Make another with `pocketzero distill`."
    )


def _orbits(images: NDArray[np.int32], wanted: NDArray[np.bool_]) -> NDArray[np.int32]:
    """List each wanted input with its images, the largest such orbits first.

    Random games can mistake the images of a rare input. Such an orbit is not closed, and left out.
    """
    leaders = images.min(0)
    sound = (leaders[images] == leaders).all(0)
    broken = np.unique(leaders[~sound])
    orbits = images[:, np.setdiff1d(leaders[wanted], broken)].T
    sizes = 1 + np.count_nonzero(np.diff(np.sort(orbits)), axis=1)
    members = orbits[np.argsort(-sizes, kind="stable")].ravel()
    members = members[np.sort(np.unique(members, return_index=True)[1])]
    while not (closed := np.isin(images[:, members], members).all(0)).all():
        members = members[closed]
    return members.astype(np.int32)
