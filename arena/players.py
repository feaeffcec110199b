"""The engine's players. Each is a picklable description, so it can be sent to a worker."""

import math
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import pyarrow as pa

from pocketzero.arena.seats import Player
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.settings import Tuning
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.qnets import QNets
from pocketzero.engine.play.searcher import Limit, Line, Searcher, Thought
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules.book import Book
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.storage.books import BookTree
from pocketzero.storage.nets import NetFile

# A seat that varies chooses, in a game's first plies, among the moves that are about its best.
VARIED_PLIES = 16
VARIED_MOVES = 4
EQUAL_VALUE = 0.02
EQUAL_VISITS = 0.6  # The least share of the best move's visits.


def _no_book(_: Position) -> list[str]:
    return []


class EngineSeat:
    """A seat for one of the engine's players. It keeps one searcher through each game."""

    def __init__(
        self,
        searcher: Callable[[int], Searcher],
        book_moves: Callable[[Position], list[str]] = _no_book,
    ) -> None:
        self._make, self._book_moves = searcher, book_moves
        self._chance = random.Random(0)
        self._varies = False
        self._searcher: Searcher | None = None
        self._seed = 0
        self._known = 0  # The moves of this game that the searcher has been told.
        self._turn_ends: float | None = None  # Between the steps of a turn, on perf_counter.

    def begin(self, seed: int, opening: Sequence[str] = (), varies: bool = False) -> None:
        self._searcher = self._turn_ends = None
        self._seed, self._varies = seed, varies
        self._chance.seed(seed)

    def think(self, position: Position, limit: Limit) -> Thought:
        """Search a position. Within one game, each position must follow from the one before."""
        if self._searcher is None:
            self._searcher = self._make(self._seed)
            self._searcher.reset(position.state)
        else:
            for move in position.moves[self._known :]:
                self._searcher.advance(move)
        self._known = len(position.moves)
        return self._searcher.think(limit)

    def think_without(self, move: str, position: Position, limit: Limit) -> Thought:
        """Search a position with an empty tree, as if one of its moves were lost."""
        self._searcher = self._make(self._seed)
        self._searcher.reset(position.state)
        self._searcher.exclude(move)
        self._known = len(position.moves)
        return self._searcher.think(limit)

    def lines(self, count: int) -> list[Line]:
        """Return up to `count` best lines of the last search."""
        return self._searcher.lines(count) if self._searcher else []

    def move(self, position: Position, limit: Limit) -> Position:
        """Play a move. The steps of one turn share the limit's time, as they do in a bot."""
        now = time.perf_counter()
        ends = self._turn_ends or now + limit.ms / 1000
        share = 1 - position.rules.later_steps
        after = self._step(position, replace(limit, ms=1000 * share * max(0, ends - now)))
        self._turn_ends = ends if after.mid_turn else None
        return after

    def _step(self, position: Position, limit: Limit) -> Position:
        """Play one move. One from the book leaves its time to the position after it."""
        if known := self._book_moves(position):
            after = position.play(self._chance.choice(known))
            self.think(after, limit)
            return after
        thought = self.think(position, limit)
        if self._varies and not thought.proven and len(position.moves) < VARIED_PLIES:
            return position.play(self._chance.choice(self._equal_moves() or [thought.move]))
        return position.play(thought.move)

    def _equal_moves(self) -> list[str]:
        lines = self.lines(VARIED_MOVES)
        return [
            line.moves[0]
            for line in lines
            if line.visits >= EQUAL_VISITS * lines[0].visits
            and line.estimate >= lines[0].estimate - EQUAL_VALUE
        ]

    def end(self) -> None:
        self._searcher = None


@dataclass(frozen=True)
class RandomPlayer:
    game: Game
    label = "random"
    outside = False

    def seat(self) -> EngineSeat:
        return EngineSeat(load_rules(self.game).random_player)


@dataclass(frozen=True)
class MctsPlayer:
    game: Game
    c: float
    outside = False

    @property
    def label(self) -> str:
        return "mcts" if self.c == self.game.mcts_c else f"mcts:c={self.c:g}"

    def seat(self) -> EngineSeat:
        return EngineSeat(lambda seed: load_rules(self.game).mcts_player(self.c, seed))


@dataclass(frozen=True)
class PerfectPlayer:
    game: Game
    label = "perfect"
    outside = False

    def seat(self) -> EngineSeat:
        return EngineSeat(load_rules(self.game).perfect_player)


@dataclass(frozen=True)
class NetPlayer(ABC):
    """A player that a net file makes. architectures.py chooses the class by the file's kind."""

    game: Game
    net: NetFile
    label: str
    outside = False

    @property
    def hidden(self) -> list[int]:
        return self.net.architecture.hidden

    @abstractmethod
    def seat(self) -> EngineSeat: ...

    @abstractmethod
    def self_play(
        self, style: SelfPlayStyle, seed: int, positions: int, seconds: float
    ) -> pa.Table:
        """Play whole games until either limit, and return them in the columns of a shard."""

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is loaded into this process's engine."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}


@dataclass(frozen=True)
class SearchPlayer(NetPlayer):
    """A value net inside the search."""

    tuning: Tuning

    @cached_property
    def network(self) -> Network:
        return Network(load_inputs(self.game, self.net.encoder.name), self.hidden, self.net.layers)

    @cached_property
    def book(self) -> Book:
        return Book(self.game, self.net.book)

    def book_moves(self, position: Position) -> list[str]:
        return self.book.moves(position) if self.net.book else []

    def with_book(self, trees: tuple[BookTree, ...]) -> "SearchPlayer":
        return replace(self, net=replace(self.net, book=trees))

    def seat(self) -> EngineSeat:
        searcher = self.network.searcher(self.tuning)  # One for all games: its memory stays warm.
        return EngineSeat(lambda _: searcher, self.book.moves if self.net.book else _no_book)

    def self_play(
        self, style: SelfPlayStyle, seed: int, positions: int, seconds: float
    ) -> pa.Table:
        return self.network.self_play(self.tuning, style, seed, positions, seconds)


@dataclass(frozen=True)
class Opinion:
    """The Q-networks' assessment of one move."""

    move: str
    value: float
    probability: float  # The chance that self-play chooses the move.


class QPlayer(NetPlayer):
    """A Q-network for each seat. It plays its highest-valued move, with no search."""

    @cached_property
    def qnets(self) -> QNets:
        return QNets(load_inputs(self.game, self.net.encoder.name), self.hidden, self.net.nets)

    def seat(self) -> EngineSeat:
        return EngineSeat(lambda _: self.qnets.searcher())

    def self_play(
        self, style: SelfPlayStyle, seed: int, positions: int, seconds: float
    ) -> pa.Table:
        return self.qnets.self_play(style, seed, positions, seconds)

    def opinions(self, position: Position) -> list[Opinion]:
        """Return an opinion of each legal move, the best first."""
        logits = self.qnets.move_logits(position)
        temperature = max(self.net.search["temperature"], 1e-9)
        moves = sorted(logits, key=lambda move: -logits[move])
        weights = [math.exp((logits[move] - logits[moves[0]]) / temperature) for move in moves]
        return [
            Opinion(move, math.tanh(logits[move]), weight / sum(weights))
            for move, weight in zip(moves, weights, strict=True)
        ]


def with_threads(player: Player, threads: int) -> Player | None:
    """Return the player with so many threads, or None if it has no search for them to share."""
    if not isinstance(player, SearchPlayer):
        return None
    if threads == player.tuning.threads:
        return player
    return replace(player, tuning=replace(player.tuning, threads=threads))
