"""A first layer for an input set whose ties and factors are too many to list in a bot.

Only the frequent inputs keep rows of their own, still tied across the symmetries. The bot asks the
game's `factors` for the rest. include/pocketzero/sparse.hpp builds the same layer from these parts.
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
    """A sparse first layer. It has a row for each kept input, and then one for each factor."""

    inputs: NDArray[np.int32]  # The kept ones. Each is followed by its images.
    labels: NDArray[np.int32]  # Of the factors, ascending.
    images: NDArray[np.int32]  # Blocks x rows: where each block moves a row.
    rows: NDArray[np.int32]  # Each row's weights in the first block.

    @staticmethod
    def stored_in(layers: Layers) -> "SparseLayer":
        return SparseLayer(*(layers[name].astype(np.int32) for name in SPARSE_PARTS))

    @staticmethod
    def taken_from(inputs: Inputs, layers: Layers, wanted: NDArray[np.bool_]) -> "SparseLayer":
        """Keep the `wanted` inputs of an ordinary net, with their images.

        Factors are folded into the rows, unless the symmetries only reorder them.
        """
        sharing = sharing_of(layers)
        rows = stored_rows(layers)
        kept = _orbits(sharing.images, wanted)
        places = np.zeros(sharing.size, np.int32)
        places[kept] = np.arange(len(kept))
        images = places[sharing.images[:, kept]]
        same_factors = np.array_equal(sharing.factors, factors_of(inputs))
        moved = factor_images(inputs, sharing.images) if same_factors else None
        if moved is None:
            whole_rows = layers["input_weight"][kept, : rows.shape[1]].astype(np.int32)
            return SparseLayer(inputs=kept, labels=kept[:0], images=images, rows=whole_rows)
        images = np.hstack([images, len(kept) + moved], dtype=np.int32)
        rows = np.vstack([rows[kept], rows[sharing.size :]])
        return SparseLayer(kept, factor_labels(inputs), images, rows)

    @property
    def sharing(self) -> Sharing:
        return Sharing(self.images, np.zeros((len(self.rows), 0), np.int32))

    def only(self, rows: NDArray[np.bool_]) -> "SparseLayer":
        """Return the layer with only the rows that the mask `rows` selects.

        The selection must include all factors, and the images of each selected row.
        """
        places = (np.cumsum(rows) - 1).astype(np.int32)
        kept = self.inputs[rows[: len(self.inputs)]]
        return SparseLayer(kept, self.labels, places[self.images[:, rows]], self.rows[rows])

    def parts(self) -> Layers:
        """Return the tensors that a net file stores for this layer, by name."""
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
    """Return the error for a sparse student whose input set now has other factors."""
    return UserError(
        f"The factors of {inputs.name} changed after this student was made, and its bot needs "
        "them. Make another with `pocketzero distill`."
    )


def _orbits(images: NDArray[np.int32], wanted: NDArray[np.bool_]) -> NDArray[np.int32]:
    """List each wanted input with its images, the largest such orbits first.

    Random games can mistake the images of a rare input. That orbit is not closed, and is dropped.
    """
    leaders = images.min(0)
    sound = (leaders[images] == leaders).all(0)
    broken = np.unique(leaders[~sound])
    orbits = images[:, np.setdiff1d(leaders[wanted], broken)].T
    sizes = 1 + np.count_nonzero(np.diff(np.sort(orbits)), axis=1)
    members = orbits[np.argsort(-sizes, kind="stable")].ravel()
    members = members[np.sort(np.unique(members, return_index=True)[1])]
    while True:
        closed = np.isin(images[:, members], members).all(0)
        if closed.all():
            return np.asarray(members, np.int32)
        members = members[closed]
