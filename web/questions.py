"""The bodies of the page's requests, with their limits."""

from typing import Annotated

from pydantic import BaseModel, Field

from pocketzero.cores import available_cores
from pocketzero.engine.rules.logs import MOST_MOVES

LONGEST_THOUGHT = 30_000  # Milliseconds.
LONGEST_OPENING = 20  # Moves.

Text = Annotated[str, Field(max_length=1000)]


class Played(BaseModel):
    """A request about the position that `moves` reach from `setup`."""

    setup: Text = ""
    moves: list[Text] = Field([], max_length=MOST_MOVES)


class Browsed(Played):
    """A request about a game, and about its position after `ply` moves."""

    ply: int = Field(MOST_MOVES, ge=0)


class Begun(Played):
    """A request for the steps that can continue a partly entered move."""

    begun: Text


class Seen(Played):
    """A request for a position's active inputs in one input set."""

    encoder: Text


class Thinking(Played):
    """A request for a player's search from a position, or for its review of the game so far."""

    player: Text
    ms: float = Field(gt=0, le=LONGEST_THOUGHT)
    threads: int = Field(1, ge=1, le=available_cores())


class LookedUp(Browsed):
    """A request for what a player's book knows of a game."""

    player: Text


class Entry(BaseModel):
    """A request for one game of a log."""

    log: Text
    entry: int = Field(ge=0)


class Listing(BaseModel):
    """A request for a page of a log's games, and for the openings that lose most."""

    log: Text
    player: Text = ""  # Whose losses count. By default those of the log's main player.
    depth: int | None = Field(None, ge=1, le=LONGEST_OPENING)  # The moves that make an opening.
    losses: bool = False  # Whether to list lost games only.
    seat: int | None = Field(None, ge=0, le=1)  # With `like`: the player's seat.
    like: int | None = Field(None, ge=0)  # List only games with the opening of this entry.
    page: int = Field(0, ge=0)
