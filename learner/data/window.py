"""The replay window: the newest positions, in a ring of fixed size."""

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.rules.states import States


class Window:
    def __init__(self, state_size: int, megabytes: float) -> None:
        # A state and its target lie together, so that a draw costs one cache miss.
        record = np.dtype([("state", np.uint8, state_size), ("target", np.float32)])
        self.capacity = max(1, int(megabytes * 2**20) // record.itemsize)
        self._records = np.empty(self.capacity, record)
        self._end = self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, states: States, targets: NDArray[np.float32]) -> None:
        """Add positions as the newest, in place of the oldest once the ring is full."""
        states, targets = states[-self.capacity :], targets[-self.capacity :]
        self._put(self._end, states, targets)
        self._end += len(states)
        self._count = min(self.capacity, self._count + len(states))

    def add_older(self, states: States, targets: NDArray[np.float32]) -> None:
        """Add positions as the oldest, as far as there is room."""
        skipped = max(0, len(states) - (self.capacity - self._count))
        self._count += len(states) - skipped
        self._put(self._end - self._count, states[skipped:], targets[skipped:])

    def sample(
        self, random: np.random.Generator, count: int, newest: int
    ) -> tuple[States, NDArray[np.float32]]:
        """Return `count` positions and their targets, drawn with replacement from the `newest`."""
        ages = random.integers(min(newest, self._count), size=count)
        drawn = self._records.take((self._end - 1 - ages) % self.capacity)
        return np.ascontiguousarray(drawn["state"]), np.ascontiguousarray(drawn["target"])

    def _put(self, start: int, states: States, targets: NDArray[np.float32]) -> None:
        start %= self.capacity
        before_end = self._records[start : min(start + len(states), self.capacity)]
        wrapped = self._records[: len(states) - len(before_end)]
        for name, items in (("state", states), ("target", targets)):
            before_end[name], wrapped[name] = np.split(items, [len(before_end)])
