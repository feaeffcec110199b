"""A book's searched positions as a graph, with their values backed up by minimax."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from pocketzero.engine.definition.game import Game
from pocketzero.engine.rules.book import Numbering
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.storage.books import BookSearch

DEALS = 1000  # The setups that are dealt to find the common ones.
LEAST_SETUP_SHARE = 0.02  # A rarer setup gets no book, since too few games would use it.
ENDED = -1  # Stands for the number of a position in which the game is over.


@dataclass(slots=True)
class Edge:
    """A move of a searched position. Its values are for the side that makes it."""

    move: str
    child: int  # The number of the position after it.
    passes_turn: bool  # Whether the other side moves next.
    searched: float  # Its value in the search of its position.
    proven: bool
    value: float  # Backed up from its child, once that is searched.
    brought: bool = False  # Whether it was played in a game that the user brought.


@dataclass(slots=True)
class Node:
    """A searched position. It stands for its transpositions and symmetric positions too."""

    position: Position
    edges: list[Edge] = field(default_factory=list)  # The search's own choice comes first.
    value: float = 0  # For its mover.
    size: float = 1  # The searched positions from here on. One with several parents is shared out.


@cache
def common_setups(game: Game) -> dict[str, float]:
    """Return the setups that are worth a book, each with its share of all games."""
    rules = load_rules(game)
    chance = random.Random(1)
    counts = Counter(rules.deal(chance.getrandbits(63)) for _ in range(DEALS))
    shares = {setup: count / DEALS for setup, count in sorted(counts.items())}
    return {setup: share for setup, share in shares.items() if share >= LEAST_SETUP_SHARE}


class Graph:
    def __init__(self, game: Game, searches: Iterable[BookSearch] = ()) -> None:
        self._rules = load_rules(game)
        self._numbering = Numbering(game)
        self.nodes: dict[int, Node] = {}  # By the number of the position.
        self.order: list[int] = []  # The nodes that a game can reach, each before its children.
        self.roots = [
            (self._rules.position(setup=setup), share)
            for setup, share in common_setups(game).items()
        ]
        self.add(searches)

    def number(self, position: Position) -> int:
        return ENDED if position.over else self._numbering.of(position)

    def size_after(self, edge: Edge) -> float:
        child = self.nodes.get(edge.child)
        return child.size if child else 0

    def add(self, searches: Iterable[BookSearch]) -> None:
        """Take searches in, and back the values up. A later search of a position replaces one."""
        brought = []
        for search in searches:
            position = self._rules.position(search.moves, search.setup)
            number = self.number(position)
            node = Node(position)
            for move, value, proven in zip(
                search.choices, search.values, search.proven, strict=True
            ):
                self._link(node, move, value, proven)
            if earlier := self.nodes.get(number):
                brought += [earlier.position.play(e.move) for e in earlier.edges if e.brought]
            self.nodes[number] = node
            if search.brought and search.moves:
                brought.append(position)
        for position in brought:
            self._mark_last_move(position)
        self._back_up()

    def move_along(self, position: Position, edge: Edge) -> str | None:
        """Return the move that follows an edge from a position, which may be an image of its own.

        Return None if the game's symmetries or its `==` do not hold there.
        """
        node = self.nodes[self.number(position)]
        if position.state == node.position.state:
            return edge.move
        moves = position.legal_moves(at_most=4096)
        likeliest_first = sorted(moves, key=lambda move: move != edge.move)
        return next(
            (m for m in likeliest_first if self.number(position.play(m)) == edge.child), None
        )

    def _link(self, node: Node, move: str, value: float, proven: bool) -> Edge:
        """Add a move to a node and return its edge. Symmetric moves share the first one's edge."""
        after = node.position.play(move)
        child = self.number(after)
        edge = next((edge for edge in node.edges if edge.child == child), None)
        if edge is None:
            edge = Edge(move, child, after.mover != node.position.mover, value, proven, value)
            node.edges.append(edge)
        return edge

    def _mark_last_move(self, position: Position) -> None:
        """Mark the move that led to a position as brought, even if the search did not keep it."""
        before = self._rules.position(position.moves[:-1], position.setup)
        if node := self.nodes.get(self.number(before)):
            wanted = self.number(position)
            for move in node.position.legal_moves(at_most=4096):
                if self.number(node.position.play(move)) == wanted:
                    self._link(node, move, node.edges[-1].searched, proven=False).brought = True
                    return

    def _back_up(self) -> None:
        finished = list(self._children_first())
        parents = Counter(edge.child for number in finished for edge in self.nodes[number].edges)
        for number in finished:
            node = self.nodes[number]
            node.size = 1
            for edge in node.edges:
                child = self.nodes.get(edge.child)
                if child and not edge.proven:
                    edge.value = -child.value if edge.passes_turn else child.value
                    node.size += child.size / parents[edge.child]
            node.value = max(edge.value for edge in node.edges)
        self.order = finished[::-1]

    def _children_first(self) -> Iterator[int]:
        seen: set[int] = set()
        stack = [(self.number(position), False) for position, _ in self.roots]
        while stack:
            number, is_finished = stack.pop()
            if is_finished:
                yield number
            elif number in self.nodes and number not in seen:
                seen.add(number)
                stack.append((number, True))
                stack += [(edge.child, False) for edge in self.nodes[number].edges]
