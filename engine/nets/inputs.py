"""An input set: it maps positions to the indices of their active inputs."""

from ctypes import c_bool, c_int, c_int32, c_int64, c_void_p
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.arrays import checked
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.nets.patterns import MOST_PARTS, MOST_STORED_ROWS, Patterns
from pocketzero.engine.rules.positions import Position
from pocketzero.engine.rules.states import States, checked_states, stack
from pocketzero.errors import UserError

_SIGNATURES: Signatures = {
    "pz_describe": (None, c_void_p),
    "pz_parts": (None, c_int, c_void_p, c_void_p),
    "pz_encode": (c_bool, c_void_p, c_void_p, c_int64, c_void_p, c_void_p),
}


class Inputs:
    """A compiled input set. It encodes an input with a count by listing it that many times."""

    def __init__(self, game: Game, name: str) -> None:
        self.game, self.name = game, name
        self._library = load_library(game.name, "inputs", game.prelude(name), _SIGNATURES)
        facts = (c_int32 * 7)()
        self._library.pz_describe(facts)
        self.size: int = facts[0]
        self.max_active: int = facts[1]
        self.heads: int = facts[2]
        self.symmetries: int = facts[3]
        self.patterns = self._read_patterns(*facts[4:]) if facts[4] else None

    @property
    def rows(self) -> int:
        """Return the number of rows in a stored first layer. A pattern has none of its own."""
        patterns = self.patterns
        return self.size + patterns.stored_rows - patterns.inputs if patterns else self.size

    @property
    def most_terms(self) -> int:
        """Return about how many stored rows add up to a position's sums, at most."""
        patterns = self.patterns
        return self.max_active + (
            patterns.tables * patterns.state_parts.shape[1] if patterns else 0
        )

    def _read_patterns(self, tables: int, states: int, parts: int) -> Patterns:
        listed = np.full((states, MOST_PARTS), parts, np.int32)
        counts = np.zeros(states, np.int32)
        self._library.pz_parts(MOST_PARTS, listed.ctypes, counts.ctypes)
        in_range = ((listed >= 0) & (listed < parts)).sum(1)
        if (in_range != counts).any() or not counts.any():
            raise UserError(
                f"The input set {self.name} must give each state up to {MOST_PARTS} parts from 0 "
                f"to {parts - 1}, and some state at least one. See parts_of() of the state "
                f"{(in_range != counts).argmax()}."
            )
        if tables * parts > MOST_STORED_ROWS:
            raise UserError(f"In {self.name}, tables times parts is over {MOST_STORED_ROWS:,}.")
        return Patterns(tables, parts, np.sort(listed[:, : counts.max()]))

    def encode(
        self,
        states: States,
        images: NDArray[np.uint8] | None = None,
        into: NDArray[np.int32] | None = None,
    ) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
        """Return each position's active indices, padded with `size`, and each position's head.

        `images` names the symmetry to apply to each position first. The indices are written `into`
        that array, if one is given.
        """
        states = checked_states(self.game, states)
        images = np.zeros(len(states), np.uint8) if images is None else images
        images = self.checked_images(images, len(states))
        shape = len(states), self.max_active
        active = np.empty(shape, np.int32) if into is None else into
        active = checked(active, "active inputs", np.int32, *shape)
        heads = np.empty(len(states), np.int64)
        in_range = self._library.pz_encode(
            states.ctypes, images.ctypes, len(states), active.ctypes, heads.ctypes
        )
        if not in_range:
            raise UserError(
                f"The input set {self.name} gives an index or a head out of range, or more than "
                "max_active inputs. `pocketzero check-game` finds the moves that show it."
            )
        return active, heads

    def checked_images(self, images: NDArray[np.uint8], count: int) -> NDArray[np.uint8]:
        """Return `images` in C's layout. Raise UserError unless it holds `count` symmetries."""
        images = checked(images, "symmetries", np.uint8, count)
        if images.max(initial=0) >= self.symmetries:
            raise UserError(f"{self.game.name} has {self.symmetries} symmetries, counted from 0.")
        return images

    def active(self, position: Position) -> list[int]:
        """Return the indices of one position's active inputs, ascending."""
        indices = self.encode(stack(position.rules, [position]))[0][0]
        return sorted(indices[indices < self.size].tolist())


@cache
def load_inputs(game: Game, name: str) -> Inputs:
    return Inputs(game, name)
