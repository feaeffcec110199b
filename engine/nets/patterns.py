"""An input set's pattern tables, whose rows a small net generates. See docs/patterns.md.

A net stores no row for a pattern. In their place its first layer has a row for each part in each
table, and then one for each of the generator's units in each table. The other inputs' rows follow.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

UNITS = 64  # The generator's, as in include/pocketzero/scales.hpp.
MOST_PARTS = 32  # Of one state.
MOST_STORED_ROWS = 30_000  # For the parts of all tables. Their numbers must fit 16 bits.


@dataclass(frozen=True, eq=False)
class Patterns:
    """Some tables that have the same states. Input `table * states + state` is a pattern."""

    tables: int
    parts: int
    state_parts: NDArray[np.int32]  # States x slots, ascending, and padded with `parts`.

    @property
    def states(self) -> int:
        return len(self.state_parts)

    @property
    def inputs(self) -> int:
        """Return the number of inputs that are patterns. They come first."""
        return self.tables * self.states

    @property
    def part_rows(self) -> int:
        return self.tables * self.parts

    @property
    def stored_rows(self) -> int:
        """Return the number of rows that stand for the patterns in a stored first layer."""
        return self.tables * (self.parts + UNITS)

    @cached_property
    def part_states(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the states that have each part, as one list, and where each part's begin."""
        states, slots = np.nonzero(self.state_parts < self.parts)
        parts = self.state_parts[states, slots]
        order = np.argsort(parts, kind="stable")
        return states[order], np.searchsorted(parts[order], np.arange(self.parts))

    def sum_by_part(self, values: NDArray[Any]) -> NDArray[Any]:
        """Given a value for each input, return the sum over the patterns that have each part."""
        states, starts = self.part_states
        by_table = values[: self.inputs].reshape(self.tables, self.states)
        running = np.pad(by_table[:, states], ((0, 0), (1, 0))).cumsum(1)
        sums: NDArray[Any] = np.diff(running[:, [*starts, len(states)]]).ravel()
        return sums

    def stored_counts(self, counts: NDArray[Any]) -> NDArray[Any]:
        """Return how much each stored row is used, given how often each input occurs."""
        tables = counts[: self.inputs].reshape(self.tables, -1).sum(1)
        units = np.repeat(tables // 16, UNITS)  # Their weights count a quarter, which is squared.
        return np.concatenate([self.sum_by_part(counts), units, counts[self.inputs :]])

    def stored_images(
        self, parts: NDArray[np.int32], others: NDArray[np.int32], seen: NDArray[np.bool_]
    ) -> NDArray[np.int32] | None:
        """Return where each symmetry moves each stored row, or None if one splits a table up.

        `parts` says that for the tables' parts, of which games have shown those in `seen`, and
        `others` for the inputs that are no patterns.
        """
        targets = (parts // self.parts).reshape(len(parts), self.tables, self.parts)
        is_seen = seen.reshape(self.tables, self.parts)
        tables = targets[:, np.arange(self.tables), is_seen.argmax(1)]
        is_whole = ((targets == tables[..., None]) | ~is_seen).all()
        if not is_whole or (np.sort(tables) != np.arange(self.tables)).any():
            return None
        units = (tables[..., None] * UNITS + np.arange(UNITS)).reshape(len(parts), -1)
        return np.hstack([parts, self.part_rows + units, self.stored_rows + others], dtype=np.int32)

    def sources(self, images: NDArray[np.int32]) -> NDArray[np.int32]:
        """Return, for each block and input, the input whose first block has the same weights.

        `images` are those of the stored rows. A pattern whose image is no state is its own source.
        """
        origins = images.argsort()
        orders, choices = part_orders(images, self.tables, self.parts)
        moved_states = np.array([self._reordered_states(order) for order in orders])
        unit_rows = origins[:, self.part_rows : self.stored_rows : UNITS]
        tables = (unit_rows - self.part_rows) // UNITS
        patterns = tables[..., None] * self.states + moved_states[choices.T]
        others = origins[:, self.stored_rows :] - self.stored_rows + self.inputs
        return np.hstack([patterns.reshape(len(images), -1), others], dtype=np.int32)

    def _reordered_states(self, order: NDArray[np.intp]) -> list[int]:
        moved = np.sort(np.append(order, self.parts)[self.state_parts]).astype(np.int32)
        return [self._by_parts.get(parts.tobytes(), own) for own, parts in enumerate(moved)]

    @cached_property
    def _by_parts(self) -> dict[bytes, int]:
        return {parts.tobytes(): state for state, parts in enumerate(self.state_parts)}


def part_orders(
    images: NDArray[np.int32], tables: int, parts: int
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the distinct orders in which the blocks see a table's parts, and who uses which.

    The second array is tables x blocks. `images` are those of a stored first layer's rows.
    """
    origins = images.argsort()[:, : tables * parts] % parts
    orders, choices = np.unique(origins.reshape(-1, parts), axis=0, return_inverse=True)
    return orders, choices.reshape(len(images), tables).T
