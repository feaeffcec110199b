"""Grow a book in batches: search its most useful leaves, store them, and back the values up."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from pocketzero.arena.book.chances import Leaf, leaves
from pocketzero.arena.book.graph import Graph
from pocketzero.arena.book.search import Request, search_all
from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.rules.positions import Position
from pocketzero.storage.books import BookSearch

# A batch is chosen on the values before it, so it stays a small share of the book.
BATCH_SHARE = 0.03
SKETCH_BATCH_SHARE = 0.2  # A sketch's searches are so short that choosing them costs more.
LONGEST_BATCH = 20.0  # Seconds. A kill loses no more.
BROUGHT_PLIES = 40  # The most positions that are taken from the start of each game.

Searcher = Callable[[Sequence[Request]], list[BookSearch]]


def grow(
    graph: Graph,
    search: Searcher,
    workers: Callable[[], int],
    seconds: float,
    games: Sequence[Position] = (),
    batch_share: float = BATCH_SHARE,
    positions: float = math.inf,
) -> Iterator[list[BookSearch]]:
    """Add to the graph until the seconds or the positions run out, and yield each batch.

    The positions of `games` come first. Growth ends early if nothing is left to search.
    """
    deadline = time.monotonic() + seconds
    brought = _unknown_positions(graph, games)
    round_seconds = 0.0  # For each worker to search one position.
    while positions and (left := deadline - time.monotonic()) > round_seconds:
        count = max(1, workers())
        rounds = 1
        if round_seconds:
            affordable = min(left, LONGEST_BATCH) / round_seconds
            wanted = len(brought) or batch_share * len(graph.nodes)
            rounds = max(1, int(min(affordable, wanted / count)))
        size = int(min(rounds * count, positions))
        if brought:
            requests, brought = brought[:size], brought[size:]
        else:
            requests = [Request(leaf.setup, leaf.moves) for leaf in leaves(graph)[:size]]
        if not requests:
            return
        began = time.monotonic()
        searches = search(requests)
        round_seconds = (time.monotonic() - began) / rounds
        positions -= len(requests)
        graph.add(searches)
        yield searches


def sketched_leaves(
    player: SearchPlayer, positions: int, evals: int, seconds: float = math.inf
) -> list[Leaf]:
    """Grow a small book of about so many positions on this thread, and return its likeliest leaves.

    Unless the seconds run out, the same net always gives the same ones.
    """
    graph = Graph(player.game)
    search = partial(search_all, player, player.seat(), evals=evals)
    for _ in grow(graph, search, lambda: 1, seconds, batch_share=SKETCH_BATCH_SHARE):
        if len(graph.nodes) >= positions:
            break
    return leaves(graph)[:positions]


def _unknown_positions(graph: Graph, games: Sequence[Position]) -> list[Request]:
    """List the games' early positions that the book has not yet been brought, ply by ply."""
    known = {edge.child for node in graph.nodes.values() for edge in node.edges if edge.brought}
    setups = {position.setup for position, _ in graph.roots}
    requests = []
    for game in games:
        if game.setup not in setups:
            continue
        position = game.rules.position(setup=game.setup)
        for move in game.moves[:BROUGHT_PLIES]:
            number = graph.number(position)
            if number not in known and (position.moves or number not in graph.nodes):
                known.add(number)
                requests.append(Request(position.setup, position.moves, brought=True))
            position = position.play(move)
    return sorted(requests, key=lambda request: len(request.moves))
