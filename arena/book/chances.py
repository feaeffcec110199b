"""How likely each side is to make each move of a book position, and so where games will go.

Growing the positions that games are likeliest to reach is a form of drop-out expansion (Lincke):
a line is the later to grow, the more value it gives up and the deeper it is.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pocketzero.arena.book.graph import ENDED, Edge, Graph, Node

# An opponent is one of several kinds, each with its share. A move's chance falls by a factor of e
# with each `spread` of value that it gives up.
SEARCHER_SHARE, SEARCHER_SPREAD = 0.4, 0.06  # It sees what one search sees.
PREPARED_SHARE, PREPARED_SPREAD = 0.3, 0.07  # It knows what the book knows.
STRANGER_SHARE, STRANGER_SPREAD = 0.3, 0.2  # It judges positions differently.
BROUGHT_CHANCE = 0.5  # The least chance of a move from a game that the user brought.
STAYING = 0.92  # The chance, for each ply, that a game does nothing that the book cannot foresee.

# Besides its main move, the book looks into those that might overtake it.
RIVAL_SPREAD = 0.03
RIVAL_WEIGHT = 0.3  # For a move that is as good as the best one.
MOST_RIVAL_WEIGHT = 0.4  # For all of them together.

EQUAL = 0.015  # Moves whose values are this close count as equal.


class Leaf(NamedTuple):
    """A position that is one move beyond the book."""

    weight: float  # About the chance that a game reaches it while it is still open.
    setup: str
    moves: tuple[str, ...]


def reply_chances(node: Node) -> list[float]:
    """Return the chance that a strong opponent makes each of a node's moves."""
    searched = [edge.searched for edge in node.edges]
    searcher = _softmax(searched, SEARCHER_SPREAD)
    prepared = _softmax([edge.value for edge in node.edges], PREPARED_SPREAD)
    stranger = _softmax(searched, STRANGER_SPREAD)
    chances = []
    for index, edge in enumerate(node.edges):
        chance = SEARCHER_SHARE * searcher[index] + PREPARED_SHARE * prepared[index]
        chance += STRANGER_SHARE * stranger[index]
        chances.append(max(chance, BROUGHT_CHANCE) if edge.brought else chance)
    return chances


def leaves(graph: Graph) -> list[Leaf]:
    """Return the positions just beyond the book, the most useful to search first."""
    # By a position's number and by whether the bot is to move there.
    reach: defaultdict[tuple[int, bool], float] = defaultdict(float)
    weights: defaultdict[int, float] = defaultdict(float)
    lines: dict[int, tuple[str, tuple[str, ...]]] = {}
    for position, share in graph.roots:
        number = graph.number(position)
        reach[number, True] = reach[number, False] = share
        if number not in graph.nodes:
            weights[number] = share
            lines[number] = position.setup, ()
    for number in graph.order:
        node = graph.nodes[number]
        for ours in (True, False):
            here = STAYING * reach.pop((number, ours), 0)
            if not here:
                continue
            chances = _study_weights(graph, node) if ours else reply_chances(node)
            for edge, chance in zip(node.edges, chances, strict=True):
                if edge.proven or edge.child == ENDED:
                    continue
                if edge.child in graph.nodes:
                    reach[edge.child, ours != edge.passes_turn] += here * chance
                else:
                    weights[edge.child] += here * chance * (1 - edge.value**2)
                    lines[edge.child] = node.position.setup, (*node.position.moves, edge.move)
    return sorted((Leaf(weights[number], *lines[number]) for number in weights), reverse=True)


def _study_weights(graph: Graph, node: Node) -> list[float]:
    """Return how much each of the bot's own moves is worth looking into. The main one has 1."""
    main = equal_moves(graph, node)[0]
    rivals = [
        0 if edge is main else RIVAL_WEIGHT * math.exp((edge.value - node.value) / RIVAL_SPREAD)
        for edge in node.edges
    ]
    scale = MOST_RIVAL_WEIGHT / max(sum(rivals), MOST_RIVAL_WEIGHT)
    return [
        1 if edge is main else scale * rival for edge, rival in zip(node.edges, rivals, strict=True)
    ]


def equal_moves(graph: Graph, node: Node) -> list[Edge]:
    """Return the moves that are about as good as the best. The first, the main one, is best known.

    Keeping to one of several equal moves lets the book go deeper.
    """
    least = node.value if abs(node.value) == 1 else node.value - EQUAL
    equals = (edge for edge in node.edges if edge.value >= least)
    return sorted(equals, key=lambda edge: (-graph.size_after(edge), -edge.value))


def _softmax(values: Sequence[float], spread: float) -> list[float]:
    top = max(values)
    weights = [math.exp((value - top) / spread) for value in values]
    total = sum(weights)
    return [weight / total for weight in weights]
