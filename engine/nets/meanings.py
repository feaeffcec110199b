"""What a position's active inputs stand for, in the words of their input set."""

from ctypes import CDLL, c_char_p, c_int
from functools import cache
from typing import NamedTuple

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.compiler import load_library
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.rules.positions import Position


class Meaning(NamedTuple):
    """One input as its input set's `meaning` describes it. See include/pocketzero/game.hpp.

    The text, mark and places are empty if the input set has no `meaning`.
    """

    input: int
    text: str
    mark: str
    places: list[str]


def meanings(position: Position, encoder: str) -> list[Meaning]:
    """Return the meaning of each input that is active in the position."""
    game = position.rules.game
    found = []
    for index in load_inputs(game, encoder).active(position):
        lines = _library(game, encoder).pz_meaning(position.state, index).decode(errors="replace")
        text, mark, *places = lines.split("\n")
        found.append(Meaning(index, text, mark, places))
    return found


@cache
def _library(game: Game, encoder: str) -> CDLL:
    signatures = {"pz_meaning": (c_char_p, c_char_p, c_int)}
    return load_library(game.name, "meanings", game.prelude(encoder), signatures)
