"""A game's rules and protocol, as the compiled engine knows them."""

from collections.abc import Iterable
from ctypes import c_bool, c_char_p, c_float, c_int, c_int64, c_uint64, c_void_p
from ctypes import create_string_buffer as new_buffer
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero import UserError
from pocketzero.engine.compiler import Signatures, load_library
from pocketzero.engine.game import Game
from pocketzero.engine.player import PLAYER_SIGNATURES, Searcher

# One position a row, as the engine's own bytes. They are for memory only, never for a file.
States = NDArray[np.uint8]

_SIGNATURES: Signatures = {
    "pz_state_size": (c_int,),
    "pz_deal": (c_char_p, c_uint64),
    "pz_start": (c_bool, c_char_p, c_char_p),
    "pz_turn": (c_int, c_char_p),
    "pz_result": (c_int, c_char_p),
    "pz_moves": (c_char_p, c_char_p),
    "pz_play": (c_char_p, c_char_p, c_char_p, c_char_p),
    "pz_perft": (None, c_char_p, c_int, c_void_p),
    "pz_intro": (c_char_p, c_int),
    "pz_prompt": (c_char_p, c_char_p, c_char_p),
    "pz_read_reply": (c_char_p, c_char_p),
    "pz_replay": (c_int, c_int, *[c_void_p] * 7),
    "pz_wander": (None, c_void_p, c_int64, c_uint64),
    "pz_random_player": (c_void_p, c_uint64),
    "pz_mcts_player": (c_void_p, c_float, c_uint64),
    **PLAYER_SIGNATURES,
}


class IllegalMove(UserError):
    pass


class Position(NamedTuple):
    """A position and the moves that led to it."""

    rules: "Rules"
    setup: str  # Empty in games that always start alike.
    moves: tuple[str, ...]
    state: bytes
    previous: bytes  # The state before the last move.
    over: bool
    mover: int  # After the end, the seat that would have moved.

    @property
    def result(self) -> int | None:
        """1, 0 or -1 for seat 0, or None while the game goes on."""
        return int(self.rules.library.pz_result(self.state)) if self.over else None

    def legal_moves(self) -> list[str]:
        return _lines(self.rules.library.pz_moves(self.state))

    def play(self, move: str) -> "Position":
        library, after = self.rules.library, new_buffer(len(self.state))
        spelled = move.isprintable() and library.pz_play(self.state, move.encode(), after)
        if not spelled:
            legal = self.legal_moves()
            why = f"Legal moves: {', '.join(legal)}." if legal else "The game is over."
            raise IllegalMove(f"Move {len(self.moves) + 1}, {move[:80]!r}, is illegal. {why}")
        moves = (*self.moves, spelled.decode())
        turn = library.pz_turn(after)
        return Position(self.rules, self.setup, moves, after.raw, self.state, turn > 1, turn % 2)

    def play_reply(self, line: str) -> "Position":
        """Play a bot's line of output, read as the arena's referee reads it."""
        if "\0" in line:
            return self.play(line)
        return self.play(self.rules.library.pz_read_reply(line.encode()).decode())

    def prompt(self) -> list[str]:
        """The lines that the referee sends to the mover."""
        last = self.moves[-1].encode() if self.moves else None
        return _lines(self.rules.library.pz_prompt(self.previous, last))

    def perft(self, depth: int) -> list[int]:
        leaves = (c_int64 * depth)()
        self.rules.library.pz_perft(self.state, depth, leaves)
        return list(leaves)


class Rules:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.library = load_library("rules", game.prelude(), _SIGNATURES)
        self.state_size: int = self.library.pz_state_size()

    def deal(self, seed: int) -> str:
        return str(self.library.pz_deal(seed).decode())

    def position(self, moves: Iterable[str] = (), setup: str = "") -> Position:
        state = new_buffer(self.state_size)
        if not setup.isprintable() or not self.library.pz_start(setup.encode(), state):
            raise UserError(f"{setup[:80]!r} is not a setup of {self.game.name}.")
        turn = self.library.pz_turn(state)
        position = Position(self, setup, (), state.raw, state.raw, turn > 1, turn % 2)
        for move in moves:
            position = position.play(move)
        return position

    def intro(self, seat: int) -> list[str]:
        """The lines that the referee sends before a seat's first turn."""
        return _lines(self.library.pz_intro(seat))

    def stack(self, positions: Iterable[Position]) -> States:
        joined = bytearray().join(position.state for position in positions)
        return np.frombuffer(joined, np.uint8).reshape(-1, self.state_size)

    def replay(self, games: pa.Table) -> tuple[States, NDArray[np.int8]]:
        """The position and the mover before every move of every game, in order."""
        setups = pa.concat_arrays(games["setup"].fill_null("").chunks)
        lists = pa.concat_arrays(games["moves"].chunks)
        moves = lists.values
        states = np.empty((len(moves), self.state_size), np.uint8)
        movers = np.empty(len(moves), np.int8)
        buffers = [*setups.buffers()[1:], lists.buffers()[1], *moves.buffers()[1:]]
        addresses = [buffer.address for buffer in buffers]
        good = self.library.pz_replay(len(games), *addresses, states.ctypes, movers.ctypes)
        if good < len(games):
            raise UserError(f"Game {good + 1} breaks the rules of {self.game.name}.")
        return states, movers

    def wander(self, states: States, seed: int) -> States:
        """Each position after one random move, or as it was where that move ends the game."""
        moved = states.copy()
        self.library.pz_wander(moved.ctypes, len(moved), seed)
        return moved

    def random_player(self, seed: int) -> Searcher:
        return Searcher(self.library, self.library.pz_random_player(seed))

    def mcts_player(self, c: float, seed: int) -> Searcher:
        return Searcher(self.library, self.library.pz_mcts_player(c, seed))


@cache
def load_rules(game: Game) -> Rules:
    return Rules(game)


def _lines(text: bytes) -> list[str]:
    return text.decode().splitlines()
