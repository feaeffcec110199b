"""An input set: it maps positions to the indices of their active inputs."""

from ctypes import c_bool, c_int32, c_int64, c_void_p
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.arrays import checked
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.rules.positions import Position
from pocketzero.engine.rules.states import States, checked_states, stack
from pocketzero.errors import UserError

_SIGNATURES: Signatures = {
    "pz_describe": (None, c_void_p),
    "pz_encode": (c_bool, c_void_p, c_void_p, c_int64, c_void_p, c_void_p),
}


class Inputs:
    """A compiled input set. It encodes an input with a count by listing it that many times."""

    def __init__(self, game: Game, name: str) -> None:
        self.game, self.name = game, name
        self._library = load_library(game.name, "inputs", game.prelude(name), _SIGNATURES)
        facts = (c_int32 * 4)()
        self._library.pz_describe(facts)
        self.size: int = facts[0]
        self.max_active: int = facts[1]
        self.heads: int = facts[2]
        self.symmetries: int = facts[3]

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
