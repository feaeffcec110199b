"""Cut from a book the trees that a bot holds: the positions that games are likeliest to meet."""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from pocketzero.arena.book.chances import STAYING, reply_chances
from pocketzero.arena.book.choices import bot_moves
from pocketzero.arena.book.graph import Graph
from pocketzero.engine.rules.positions import Position
from pocketzero.storage.books import BookTree


@dataclass
class _Branch:
    """A position in one seat's tree."""

    position: Position
    seat: int
    parent: "_Branch | None"
    below: list["_Branch"] = field(default_factory=list)
    is_kept: bool = False

    def keep(self) -> None:
        """Make this position part of the tree, with the moves that lead to it."""
        branch = self
        while branch.parent and not branch.is_kept:
            branch.is_kept = True
            branch.parent.below.append(branch)
            branch = branch.parent

    def lines(self) -> Iterator[tuple[str, ...]]:
        """Yield the moves that lead to each position below this one, depth first."""
        for branch in self.below:
            yield branch.position.moves
            yield from branch.lines()


def cut_trees(graph: Graph, most: float = math.inf) -> tuple[tuple[BookTree, ...], int]:
    """Return trees that give the bot its move in the `most` likeliest positions, and their count.

    A position stands once in a seat's tree, on the likeliest way to it. The bot finds it from there
    by any other way.
    """
    chosen = bot_moves(graph)
    roots = []
    waiting: list[tuple[float, int, _Branch]] = []  # A heap, by the negated chance.
    ties = itertools.count()
    for (position, share), seat in itertools.product(graph.roots, (0, 1)):
        roots.append(_Branch(position, seat, None))
        heapq.heappush(waiting, (-share, next(ties), roots[-1]))
    seen: set[tuple[int, bool]] = set()
    count = 0
    while waiting and count < most:
        negated_chance, _, branch = heapq.heappop(waiting)
        position = branch.position
        number = graph.number(position)
        ours = position.mover == branch.seat
        if number not in graph.nodes or (number, ours) in seen:
            continue
        seen.add((number, ours))
        node = graph.nodes[number]
        if ours:
            edges = chosen[number]
            followed = [(edge, 1 / len(edges)) for edge in edges]
            count += bool(edges)
        else:
            replies = zip(node.edges, reply_chances(node), strict=True)
            followed = [(edge, chance) for edge, chance in replies if edge.child in graph.nodes]
        for edge, chance in followed:
            if move := graph.move_along(position, edge):
                child = _Branch(position.play(move), branch.seat, branch)
                if ours:
                    child.keep()
                heapq.heappush(waiting, (negated_chance * chance * STAYING, next(ties), child))
    return tuple(_stored(root) for root in roots if root.below), count


def _stored(root: _Branch) -> BookTree:
    lines = list(root.lines())
    plies = [len(line) - 1 for line in lines]
    return BookTree(root.position.setup, root.seat, plies, [line[-1] for line in lines])
