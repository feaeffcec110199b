"""What every player is to a match."""

from collections.abc import Sequence
from typing import Protocol

from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position


class Forfeit(Exception):
    """A player loses the game for the given reason."""


class Seat(Protocol):
    def begin(self, seed: int, opening: Sequence[str] = ()) -> None:
        """Get ready for a new game. An outside program is asked to follow the opening."""

    def move(self, position: Position, limit: Limit) -> Position:
        """The position after this player's move."""

    def end(self) -> None:
        """Let go of what the game needed."""


class Player(Protocol):
    """A plain description that can travel, and opens into a seat for one thread."""

    @property
    def label(self) -> str: ...

    @property
    def outside(self) -> bool:
        """Whether it is a program that speaks the protocol, so cannot be made to play a move."""

    def seat(self) -> Seat: ...
