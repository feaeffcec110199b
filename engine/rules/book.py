"""The engine's side of opening books: equal positions, looking moves up, and packing."""

import weakref
from collections.abc import Iterator, Sequence
from ctypes import CDLL, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError

_SIGNATURES: Signatures = {
    "pz_numbering_new": (c_void_p,),
    "pz_numbering_free": (None, c_void_p),
    "pz_number": (c_int, c_void_p, c_char_p),
    "pz_place": (c_int, c_char_p, c_char_p),
    "pz_book_load": (c_void_p, c_void_p),
    "pz_book_free": (None, c_void_p),
    "pz_book_moves": (c_char_p, c_void_p, c_char_p, c_char_p),
    "pz_book_pack": (c_int64, c_void_p, c_void_p, c_int64),
}

# One seat's book for one setup: that setup, the seat, and the tree's moves in depth-first order.
# Each move comes with its ply, which is the number of moves above it.
Tree = tuple[str, int, Sequence[int], Sequence[str]]


@cache
def load_book_library(game: Game) -> CDLL:
    return load_library(game.name, "book", game.prelude(), _SIGNATURES)


class Numbering:
    """Numbers a game's positions. Transpositions and symmetric positions get the same number.

    That needs `hash` and `==` in the game. Without them, each line of moves has its own number.
    """

    def __init__(self, game: Game) -> None:
        self._library = load_book_library(game)
        self._handle = self._library.pz_numbering_new()
        self._lines: dict[tuple[str, tuple[str, ...]], int] = {}
        weakref.finalize(self, self._library.pz_numbering_free, self._handle).atexit = False

    def of(self, position: Position) -> int:
        number: int = self._library.pz_number(self._handle, position.state)
        if number < 0:
            return self._lines.setdefault((position.setup, position.moves), len(self._lines))
        return number


class Book:
    """Some trees, loaded into the engine as a bot loads them."""

    def __init__(self, game: Game, trees: Sequence[Tree]) -> None:
        self._library = load_book_library(game)
        numbers = [len(trees)]
        for setup, seat, plies, moves in trees:
            numbers += [*setup.encode(), 0, seat]
            numbers += _placed(game, setup, plies, moves).numbers()
        self._numbers = np.array(numbers, np.int32)
        self._handle = self._library.pz_book_load(self._numbers.ctypes)
        weakref.finalize(self, self._library.pz_book_free, self._handle).atexit = False

    def moves(self, position: Position) -> list[str]:
        """Return the book's moves in a position, which are about equally good."""
        played = "".join(f"{move}\n" for move in position.moves)
        found = self._library.pz_book_moves(self._handle, position.setup.encode(), played.encode())
        return list(dict.fromkeys(found.decode().splitlines()))

    def packed(self) -> str:
        """Return the book as the text that a bot holds."""
        pack = self._library.pz_book_pack
        text = np.empty(pack(self._numbers.ctypes, None, 0), "<u2")
        pack(self._numbers.ctypes, text.ctypes, len(text))
        return text.tobytes().decode("utf-16-le")


@dataclass
class _Branch:
    """A position of a tree, with the branch after each of its moves by that move's place."""

    position: Position
    below: dict[int, "_Branch"] = field(default_factory=dict)

    def numbers(self) -> Iterator[int]:
        """Yield the numbers that `read` in include/pocketzero/book.hpp takes."""
        yield len(self.below)
        first_free = 0
        for place in sorted(self.below):
            yield place - first_free
            yield from self.below[place].numbers()
            first_free = place + 1


def _placed(game: Game, setup: str, plies: Sequence[int], moves: Sequence[str]) -> _Branch:
    """Replay a tree, and find each move in the game's list. One that is not listed is left out."""
    place_of = load_book_library(game).pz_place
    path = [_Branch(load_rules(game).position(setup=setup))]
    for ply, move in zip(plies, moves, strict=True):
        if not 0 <= ply < len(path):
            raise UserError("The book's moves do not form a tree.")
        del path[ply + 1 :]
        parent = path[ply]
        branch = _Branch(parent.position.play(move))
        place = place_of(parent.position.state, move.encode())
        if place >= 0 and not branch.position.over:
            parent.below[place] = branch
        path.append(branch)
    return path[0]
