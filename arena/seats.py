"""The interfaces through which a match uses any player."""

from collections.abc import Sequence
from typing import Protocol

from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position


class Forfeit(Exception):
    """A player loses the game for the given reason."""


class Seat(Protocol):
    """A player's state while it plays games, one at a time, on one thread."""

    def begin(self, seed: int, opening: Sequence[str] = (), varies: bool = False) -> None:
        """Get ready for a new game. An outside program is asked to follow the opening.

        If it `varies`, a net chooses by chance among its early moves that are about equally good.
        """

    def move(self, position: Position, limit: Limit) -> Position:
        """Return the position after this player's move."""

    def end(self) -> None:
        """Release what the game needed."""


class Player(Protocol):
    """A picklable description of a player. `seat` opens it for one thread."""

    @property
    def label(self) -> str: ...

    @property
    def outside(self) -> bool:
        """Say whether this is an outside program, which cannot be made to play a given move."""

    def seat(self) -> Seat: ...
