"""A game's rules and protocol, as the compiled engine knows them."""

import json
from collections.abc import Iterable, Sequence
from ctypes import c_bool, c_char_p, c_double, c_float, c_int, c_int64, c_uint64, c_void_p
from ctypes import create_string_buffer as new_buffer
from functools import cache, reduce
from typing import NamedTuple

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.compiler import Signatures, load_library
from pocketzero.engine.native.faults import LONGEST_GAME, GameFault
from pocketzero.engine.play.searcher import PLAYER_SIGNATURES, UNLIMITED, Searcher
from pocketzero.errors import UserError

# Position's `mover`, `over` and `mid_turn` for each bit field that pz_turn returns.
_TURNS = [(code & 1, bool(code & 2), bool(code & 4)) for code in range(8)]
LISTED_MOVES = 64  # The most legal moves that an error message lists.

_SIGNATURES: Signatures = {
    "pz_state_size": (c_int,),
    "pz_deal": (c_char_p, c_uint64),
    "pz_start": (c_bool, c_char_p, c_char_p),
    "pz_turn": (c_int, c_char_p),
    "pz_result": (c_int, c_char_p),
    "pz_moves": (c_char_p, c_char_p, c_int64),
    "pz_play": (c_char_p, c_char_p, c_char_p, c_char_p),
    "pz_perft": (None, c_char_p, c_int, c_void_p),
    "pz_intro": (c_char_p, c_int),
    "pz_prompt": (c_char_p, c_char_p, c_char_p),
    "pz_picture": (c_char_p, c_char_p, c_char_p),
    "pz_next_steps": (c_char_p, c_char_p, c_char_p),
    "pz_separator": (c_char_p,),
    "pz_later_steps": (c_double,),
    "pz_normalise": (c_char_p, c_char_p),
    "pz_read_setup": (c_char_p, c_char_p),
    "pz_read_reply": (c_char_p, c_char_p, c_char_p),
    "pz_replay": (c_int, c_int, *[c_void_p] * 7),
    "pz_actions": (c_int, c_int),
    "pz_solvable": (c_bool,),
    "pz_exact_result": (c_int, c_char_p),
    "pz_perfect_player": (c_void_p, c_uint64),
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
    line: str  # The last line of play: one move, or the steps of one turn.
    mover: int  # After the end, the seat that would have moved.
    over: bool
    mid_turn: bool  # The mover has further steps to add to the line.

    @property
    def result(self) -> int | None:
        """Return 1, 0 or -1 for seat 0, or None while the game goes on."""
        return int(self.rules.library.pz_result(self.state)) if self.over else None

    def legal_moves(self, at_most: int = UNLIMITED) -> list[str]:
        return _lines(self.rules.library.pz_moves(self.state, at_most))

    def play(self, move: str) -> "Position":
        """Return the position after `move`, or raise IllegalMove."""
        rules = self.rules
        after = new_buffer(len(self.state))
        spelled = move.isprintable() and rules.library.pz_play(self.state, move.encode(), after)
        if not spelled:
            raise self._illegal(move)
        if len(self.moves) >= LONGEST_GAME:
            raise GameFault(
                f"{rules.game.name} never ends: a game of it has gone on for {LONGEST_GAME:,} "
                "plies. Count the plies in Game, and cap them."
            )
        move = spelled.decode()
        line = self.line + rules.separator + move if self.mid_turn else move
        turn = _TURNS[rules.library.pz_turn(after)]
        return Position(rules, self.setup, (*self.moves, move), after.raw, line, *turn)

    def play_reply(self, line: str) -> "Position":
        """Play a bot's line of output, read as the arena's referee reads it."""
        read = self.rules.library.pz_read_reply
        if "\0" in line:
            raise self._illegal(line)
        steps = _lines(read(self.state, line.encode(errors="replace")))
        if not steps:
            raise self._illegal(line)
        return reduce(Position.play, steps, self)

    def prompt(self) -> list[str]:
        """Return the lines that the referee sends to the mover."""
        return _lines(self.rules.library.pz_prompt(self.state, self.line.encode()))

    def picture(self) -> list[str]:
        """Return the position as text: the game's own picture, or else the prompt."""
        return _lines(self.rules.library.pz_picture(self.state, self.line.encode()))

    def next_steps(self, begun: str) -> list[str]:
        """Return the prefixes of legal moves that are one step longer than `begun`.

        Only a game that spells its moves in steps has any.
        """
        return _lines(self.rules.library.pz_next_steps(self.state, begun.encode(errors="replace")))

    def _illegal(self, move: str) -> IllegalMove:
        legal = self.legal_moves(LISTED_MOVES + 1)
        listed = ", ".join(legal[:LISTED_MOVES])
        if len(legal) > LISTED_MOVES:
            listed += " and more"
        why = f"Legal moves: {listed}." if legal else "The game is over."
        return IllegalMove(f"Move {len(self.moves) + 1}, {move[:80]!r}, is illegal. {why}")

    def exact_result(self) -> int:
        """Return seat 0's result under perfect play. The rules must be `solvable`."""
        return int(self.rules.library.pz_exact_result(self.state))

    def perft(self, depth: int) -> list[int]:
        """Return the number of leaves at each depth from 1 to `depth`."""
        leaves = (c_int64 * depth)()
        self.rules.library.pz_perft(self.state, depth, leaves)
        return list(leaves)


class Rules:
    def __init__(self, game: Game) -> None:
        self.game = game
        self.library = load_library(game.name, "rules", game.prelude(), _SIGNATURES)
        self.state_size: int = self.library.pz_state_size()
        self.separator: str = self.library.pz_separator().decode()
        self.later_steps: float = self.library.pz_later_steps()  # As in budget.hpp, or else 0.
        self.solvable: bool = self.library.pz_solvable()

    def deal(self, seed: int) -> str:
        """Return a random setup, or "" in a game that always starts alike."""
        return str(self.library.pz_deal(seed).decode())

    def accepts(self, setup: str) -> bool:
        return self._start(setup) is not None

    def _start(self, setup: str) -> bytes | None:
        state = new_buffer(self.state_size)
        known = setup.isprintable() and self.library.pz_start(setup.encode(), state)
        return state.raw if known else None

    def position(self, moves: Iterable[str] = (), setup: str = "") -> Position:
        """Return the position that `moves` reach from `setup`."""
        if (state := self._start(setup)) is None:
            example = f"One is {self.deal(1)}." if self.deal(1) else "It takes none."
            fault = f"has no setup {setup[:80]!r}" if setup else "needs a setup"
            raise UserError(f"{self.game.name} {fault}. {example}")
        first = Position(self, setup, (), state, "", *_TURNS[self.library.pz_turn(state)])
        return reduce(Position.play, moves, first)

    def normalise(self, prompt: Sequence[str]) -> list[str]:
        """Return a referee's lines in the form that `Position.prompt` gives."""
        return _lines(self.library.pz_normalise(_joined(prompt)))

    def read_setup(self, prompt: Sequence[str]) -> str:
        """Return the setup that a bot finds in its first turn's lines."""
        return str(self.library.pz_read_setup(_joined(self.normalise(prompt))).decode())

    def intro(self, seat: int) -> list[str]:
        """Return the lines that the referee sends before a seat's first turn."""
        return _lines(self.library.pz_intro(seat))

    def actions(self) -> tuple[int, int]:
        """Return the number of outputs of each seat's Q-network."""
        if not self.library.pz_actions(0):
            raise UserError(f"Q-learning needs `actions` and `action` in {self.game.path.name}.")
        return self.library.pz_actions(0), self.library.pz_actions(1)

    def perfect_player(self, seed: int) -> Searcher:
        return Searcher(self.library, self.library.pz_perfect_player(seed))

    def random_player(self, seed: int) -> Searcher:
        return Searcher(self.library, self.library.pz_random_player(seed))

    def mcts_player(self, c: float, seed: int) -> Searcher:
        return Searcher(self.library, self.library.pz_mcts_player(c, seed))


@cache
def load_rules(game: Game) -> Rules:
    return Rules(game)


def setup_text(setup: object) -> str:
    """Return a setup as the game reads it. JSON is written with sorted keys and no spaces."""
    if setup is None or isinstance(setup, str):
        return setup or ""
    return json.dumps(setup, separators=(",", ":"), sort_keys=True)


def _lines(text: bytes) -> list[str]:
    return text.decode(errors="replace").split("\n")[:-1]


def _joined(lines: Sequence[str]) -> bytes:
    return "".join(line.rstrip(" \r") + "\n" for line in lines).encode(errors="replace")
