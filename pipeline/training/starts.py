"""Where part of self-play's games begin: at a book's leaves, and in the user's own positions.

A run's real book is only grown by its last teacher. Until then, each iteration sketches a small
one with the net that plays, which shows where that net's games from the first position go.
"""

import random
from collections.abc import Sequence
from concurrent.futures import Future

from pocketzero.actors.workers import Workers
from pocketzero.arena.book.chances import Leaf, leaves
from pocketzero.arena.book.graph import Graph
from pocketzero.arena.book.stored import read_searches
from pocketzero.arena.players import NetPlayer, SearchPlayer
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.schedule import Turn
from pocketzero.storage.books import BookStore

SKETCH_EVALS = 20  # A sketch searches this many times the game's selfplay_evals.
STORED_LEAVES = 10_000  # The most leaves that are taken from a stored book, the likeliest first.
DRAWN = 500  # From each source, for one iteration. So the sources get equal shares of the games.

Line = tuple[str, tuple[str, ...]]  # A setup and its moves.


class Starts:
    """The positions that games may begin in. The pool's thread reads `lines`."""

    def __init__(self, plan: Plan, workers: Workers) -> None:
        self._plan, self._workers = plan, workers
        self._own = [(position.setup, position.moves) for position in plan.start_positions()]
        self._follows_books = plan.makes_book and plan.config.selfplay.start_share > 0
        self._stored: list[Line] = []
        # A stored book grew by the clock, so a run that must repeat itself cannot use it.
        is_timed = not plan.config.iterations
        if self._follows_books and is_timed and (store := BookStore.newest(plan.folder)):
            graph = Graph(plan.game, read_searches(plan.game, store))
            self._stored = _lines(leaves(graph)[:STORED_LEAVES])
        self.lines: tuple[Line, ...] = ()

    def renew(self, guide: NetPlayer | None, turn: Turn) -> Future[None]:
        """Draw the positions for an iteration, once a worker has sketched the guide's book."""
        renewed: Future[None] = Future()

        def draw(sketched: Sequence[Leaf]) -> None:
            chance = random.Random(f"{self._plan.config.seed} {turn.number}")
            sources = filter(None, (self._own, self._stored, _lines(sketched)))
            self.lines = tuple(line for lines in sources for line in chance.choices(lines, k=DRAWN))
            renewed.set_result(None)

        if self._follows_books and isinstance(guide, SearchPlayer):
            evals = SKETCH_EVALS * self._plan.game.selfplay_evals
            sketch = self._workers.start_sketch(
                guide, turn.sketched_positions, evals, turn.sketch_seconds
            )
            sketch.add_done_callback(lambda done: draw(done.result()))
        else:
            draw([])
        return renewed


def _lines(found: Sequence[Leaf]) -> list[Line]:
    return [(leaf.setup, leaf.moves) for leaf in found]
