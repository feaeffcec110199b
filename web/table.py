"""One game on the page: its players, and the answers to the page's questions about a position."""

import time
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, cast

from pocketzero.arena.lookup import find_player, shipped_nets
from pocketzero.arena.players import EngineSeat, NetPlayer, QPlayer, with_threads
from pocketzero.arena.seats import Player
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.text import read_code
from pocketzero.engine.nets.meanings import meanings
from pocketzero.engine.play.searcher import Limit, Line
from pocketzero.engine.rules.check import require_thread_safety
from pocketzero.engine.rules.positions import IllegalMove, Position, load_rules
from pocketzero.errors import UserError
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile

Answer = dict[str, Any]

LISTED_MOVES = 400  # The most legal moves that a view lists.
BEST_MOVES = 64  # The most principal variations that a search reports.


class Table:
    """Answers the page's requests about one game.

    It keeps no game in progress: each request brings its moves.
    """

    def __init__(self, game: Game, named: Sequence[str] = ()) -> None:
        self.game, self._named = game, named
        self._script = game.path.with_suffix(".js")
        self._shipped = shipped_nets(game) if game.built_in else {}
        self._players = {text: find_player(game, text) for text in named}
        outside = [text for text, player in self._players.items() if player.outside]
        if outside:
            raise UserError(f"{outside[0]} cannot take a move back. Name a run or a net instead.")
        if not game.built_in:
            load_rules(game)  # So that a mistake in it shows in the terminal.
            require_thread_safety(game)  # Each request has a thread.

    def facts(self) -> Answer:
        """Return the game's players, input sets and thinking time, and its script's file if any."""
        names = self._player_names()
        return {
            "players": names,
            "analyst": "teacher" if self._shipped and not self._named else names[0],
            "encoders": list(self.game.encoders),
            "ms": self.game.clock.thinking_ms,
            "script": str(self._script) if self._script.is_file() else None,
        }

    def script(self) -> str | None:
        """Return the board script as it is now, so that a reload shows an edit."""
        return read_code(self._script) if self._script.is_file() else None

    @cached_property
    def names_by_id(self) -> dict[str, str]:
        """Return the names of the page's nets by their ids, which is how a bot names itself."""
        nets = {
            name: NetFile.read(Folder.local(path.parent), path.name)
            for name, path in self._shipped.items()
        }
        for name in self._named:
            if isinstance(player := self._players[name], NetPlayer):
                nets[name] = player.net
        return {net.id: name for name, net in nets.items()}

    def position(self, setup: str, moves: Sequence[str]) -> Position:
        return load_rules(self.game).position(moves, setup)

    def positions(self, setup: str, moves: Sequence[str]) -> list[Position]:
        """Return the first position, and the one after each move."""
        return list(accumulate(moves, Position.play, initial=self.position(setup, ())))

    def view(self, setup: str, moves: Sequence[str], ply: int) -> Answer:
        """Return what the page needs to list a game, and to show it after `ply` moves."""
        *before, end = positions = self.positions(setup, moves)
        position = positions[min(ply, len(moves))]
        legal = position.legal_moves(LISTED_MOVES + 1)
        return {
            "whole": {
                "moves": end.moves,
                "movers": [earlier.mover for earlier in before],
                "result": end.result,
            },
            "mover": position.mover,
            "result": position.result,
            "picture": position.picture(),
            "legal": legal[:LISTED_MOVES],
            "unlisted": len(legal) > LISTED_MOVES,
        }

    def steps(self, position: Position, begun: str) -> list[Answer]:
        """Return the ways to extend a partly entered move, and whether each is a whole move."""
        return [
            {"text": text, "whole": _is_legal(position, text)}
            for text in position.next_steps(begun)
        ]

    def inputs(self, position: Position, encoder: str) -> list[Answer]:
        """Return the meanings of the position's active inputs. A finished game has none."""
        self.game.encoder(encoder)  # Raises UserError at an unknown name.
        return [] if position.over else [found._asdict() for found in meanings(position, encoder)]

    def think(self, position: Position, name: str, ms: float, threads: int, seed: int) -> Answer:
        """Let the named player search for `ms`, and return its move, value and best lines."""
        if (result := position.result) is not None:
            return {"mover": 0, "value": result, "proven": True, "lines": []}
        player = self.player(name)
        if threads > 1:
            player = with_threads(player, threads) or player
        seat = cast(EngineSeat, player.seat())
        seat.begin(seed)
        began = time.perf_counter()
        thought = seat.think(position, Limit(ms=ms))
        answer = thought._asdict() | {"seconds": time.perf_counter() - began}
        answer |= {"mover": position.mover, "label": player.label}
        if isinstance(player, QPlayer):
            return answer | {"lines": _opinions(player, position)}
        lines = seat.lines(BEST_MOVES)
        if not lines:
            lines = [
                Line([thought.move], thought.value, thought.proven, thought.evals, thought.value)
            ]
        return answer | {"lines": [line._asdict() for line in lines]}

    def player(self, name: str) -> Player:
        """Return a player from the page's list. Refuse other names, which could name a file."""
        if name not in self._player_names():
            raise UserError(f"There is no player '{name[:80]}' on this page.")
        if name not in self._players:
            self._players[name] = find_player(self.game, name)
        return self._players[name]

    def _player_names(self) -> list[str]:
        perfect = ["perfect"] if load_rules(self.game).solvable else []
        return list(dict.fromkeys([*self._named, *self._shipped, "mcts", "random", *perfect]))


def _is_legal(position: Position, move: str) -> bool:
    try:
        position.play(move)
    except IllegalMove:
        return False
    return True


def _opinions(player: QPlayer, position: Position) -> list[Answer]:
    """Return each move's value, with the line that the Q-networks would play after it."""
    lines = []
    for opinion in player.opinions(position):
        later = position.play(opinion.move)
        while not later.over:
            later = later.play(player.opinions(later)[0].move)
        lines.append(
            {
                "value": opinion.value,
                "probability": opinion.probability,
                "moves": later.moves[len(position.moves) :],
                "proven": False,
            }
        )
    return lines
