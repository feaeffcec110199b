"""What the book beside a player's net knows of a game."""

import threading
from functools import cache
from itertools import pairwise

from pocketzero.arena.book.choices import bot_moves
from pocketzero.arena.book.graph import Edge, Graph
from pocketzero.arena.book.stored import read_searches
from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.rules.positions import Position
from pocketzero.storage.books import BookStore
from pocketzero.storage.folder import Folder
from pocketzero.web.questions import LookedUp
from pocketzero.web.table import Answer, Table

_looking_up = threading.Lock()  # A graph numbers each new position that it is asked about.


def look_up(table: Table, asked: LookedUp) -> Answer | None:
    """Return the book's moves at a ply, and the game's last ply that the book knows.

    Return None if the player has no book for this setup.
    """
    positions = table.positions(asked.setup, asked.moves)
    with _looking_up:
        graph = _graph_of(table, asked.player)
        if not graph:
            return None
        known = [ply for ply, at in enumerate(positions) if graph.number(at) in graph.nodes]
        moves = _moves(graph, positions[asked.ply]) if asked.ply in known else []
    return {"last": known[-1], "moves": moves} if known else None


def plies_by_the_book(table: Table, player: str, end: Position) -> set[int]:
    """Return the plies at which a game made a move that the player's book makes too."""
    positions = table.positions(end.setup, end.moves)
    with _looking_up:
        graph = _graph_of(table, player)
        if not graph:
            return set()
        return {
            ply
            for ply, (before, after) in enumerate(pairwise(map(graph.number, positions)))
            if any(edge.child == after for edge in _played(graph).get(before, ()))
        }


def _graph_of(table: Table, name: str) -> Graph | None:
    player = table.player(name)
    if not isinstance(player, SearchPlayer):
        return None
    return _graph(table.game, player.label.rpartition("/")[0])  # A label begins with its file.


@cache
def _graph(game: Game, folder: str) -> Graph | None:
    store = BookStore.newest(Folder.open(folder))
    return Graph(game, read_searches(game, store)) if store else None


@cache
def _played(graph: Graph) -> dict[int, list[Edge]]:
    return bot_moves(graph)


def _moves(graph: Graph, position: Position) -> list[Answer]:
    """Return the book's moves in a position: those that a bot plays, and then the best first."""
    node = graph.nodes[graph.number(position)]
    played = _played(graph).get(graph.number(position), [])
    return [
        {
            "line": line,
            "value": edge.value,
            "proven": edge.proven,
            "positions": round(graph.size_after(edge)),
            "played": edge in played,
        }
        for edge in sorted(node.edges, key=lambda edge: (edge not in played, -edge.value))
        if (line := _main_line(graph, position, edge))
    ]


def _main_line(graph: Graph, position: Position, edge: Edge) -> list[str]:
    """Return an edge's move, and the book's main moves after it as far as the book goes."""
    line = []
    while move := graph.move_along(position, edge):
        line.append(move)
        position = position.play(move)
        node = graph.nodes.get(edge.child)
        if not node:
            break
        edge = (_played(graph).get(edge.child) or [max(node.edges, key=lambda edge: edge.value)])[0]
    return line
