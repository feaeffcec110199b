"""Choose the moves that the bot plays in each book position.

Minimax cannot tell a dead draw from a draw that the opponent holds only by exact play. So moves
that are about equal are told apart by their prospect: the value that the bot can expect against an
opponent who errs as chances.py assumes.
"""

from statistics import fmean

from pocketzero.arena.book.chances import EQUAL, equal_moves, reply_chances
from pocketzero.arena.book.graph import ENDED, Edge, Graph, Node
from pocketzero.arena.book.search import WINDOW

LEAST_SIZE_SHARE = 0.3  # Of the positions below the main move, that another move must have.


def bot_moves(graph: Graph) -> dict[int, list[Edge]]:
    """Return the moves among which the bot varies, by the number of each position."""
    chosen: dict[int, list[Edge]] = {}
    # For the bot, by a position's number and by whether the bot is to move there.
    prospects: dict[tuple[int, bool], float] = {}

    def prospect(edge: Edge, ours: bool) -> float:
        value = edge.value if ours else -edge.value
        if edge.proven:
            return value
        return prospects.get((edge.child, ours != edge.passes_turn), value)

    for number in reversed(graph.order):
        node = graph.nodes[number]
        sound = [(edge, prospect(edge, ours=True)) for edge in _sound_moves(graph, node)]
        best = max((expected for _, expected in sound), default=node.value)
        chosen[number] = [edge for edge, expected in sound if expected >= best - EQUAL]
        prospects[number, True] = best
        replies = [prospect(edge, ours=False) for edge in node.edges]
        prospects[number, False] = fmean(replies, reply_chances(node))
    return chosen


def _sound_moves(graph: Graph, node: Node) -> list[Edge]:
    """Return a node's main move, and those that are about as good and about as well studied."""
    main, *others = equal_moves(graph, node)
    if main.child == ENDED or (main.proven and main.value < 0):
        return []  # The search knows better how to win at once, and how to resist.
    if node.value < min(node.edges[0].searched - WINDOW, node.edges[-1].searched):
        return []  # Its moves are refuted, and one that was not kept may be better.
    least_size = LEAST_SIZE_SHARE * graph.size_after(main)
    return [main, *(edge for edge in others if graph.size_after(edge) > least_size)]
