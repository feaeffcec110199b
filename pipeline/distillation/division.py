"""Divide a bot's characters between its net and its opening book."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pocketzero.arena.book.graph import Graph
from pocketzero.arena.book.stored import read_searches
from pocketzero.arena.book.trees import cut_trees
from pocketzero.arena.players import SearchPlayer
from pocketzero.export.rounding import Rounded, fitted
from pocketzero.export.size import book_length, least_limit
from pocketzero.pipeline.distillation.selection import as_text, hold_contest
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage.books import BookStore, BookTree

# Shares of the characters that the code leaves.
SMALL_SHARE = 0.08  # A book up to this size is given its room before the students are made.
LARGEST_SHARE = 0.4
HARMLESS_ERROR = 0.002  # A net that makes room with no more change in its values needs no match.
SMALLER = 4  # Each smaller book that is tried has this fraction of the positions.


@dataclass(frozen=True)
class Cut:
    """The part of a book that a bot could hold."""

    positions: int  # The most in which it knows its move.
    trees: tuple[BookTree, ...]
    characters: int


class Division:
    """The run's book as its bot could hold it, and the choice of how much of it to hold."""

    def __init__(self, plan: Plan, teacher: SearchPlayer, takes_any_book: bool) -> None:
        """Read the run's book. One that only other nets have searched may be far too weak."""
        self._plan, self._teacher = plan, teacher
        self._room = plan.config.export.limit - least_limit(
            plan.game, teacher.net.encoder.name, teacher.hidden
        )
        self._largest: Cut | None = None
        searches = read_searches(plan.game, BookStore.newest(plan.folder))
        if any(takes_any_book or search.net == teacher.net.id for search in searches):
            self._graph = Graph(plan.game, searches)
            chosen = plan.config.book.limit
            self._largest = self._within(LARGEST_SHARE * self._room if chosen is None else chosen)

    @property
    def reserved(self) -> int:
        """Return the characters that the students are to leave free."""
        book = self._largest
        return book.characters if book and book.characters <= SMALL_SHARE * self._room else 0

    @property
    def needs_matches(self) -> bool:
        """Say whether the book is so large that matches will probably have to decide its size."""
        return bool(self._largest) and not self.reserved and self._plan.config.book.limit is None

    def with_book(
        self, student: SearchPlayer, cores: int, seconds: float, reporter: Reporter
    ) -> SearchPlayer:
        """Return the student with the book that serves it best, rounded a little to make room."""
        plan = self._plan
        bare = student.with_book(())
        fits = self._fitting(bare)
        largest = next(fits, None)
        if largest and (largest.error <= HARMLESS_ERROR or plan.config.book.limit):
            return largest.player
        alone = fitted(bare, plan.config.export.limit)
        without = alone.player if alone else bare
        if not largest:
            return without

        booked = (fit.player for fit in (largest, *islice(fits, 1)))
        candidates = {f"a book of {book_length(player):,}": player for player in booked}
        candidates["no book"] = without
        reporter.stage("dividing the characters between the net and the book")
        rows = hold_contest(plan, self._teacher.with_book(()), candidates, cores, seconds)
        reporter.say(as_text(rows))
        return candidates[next(row.name for row in rows if row.chosen)]

    def _fitting(self, student: SearchPlayer) -> Iterator[Rounded]:
        """Yield the student with ever smaller books, of those that slight rounding makes fit."""
        cut = self._largest
        while cut and cut.trees:
            if fit := fitted(student.with_book(cut.trees), self._plan.config.export.limit):
                yield fit
            cut = self._cut(cut.positions // SMALLER)

    def _within(self, characters: float) -> Cut | None:
        """Return about the largest cut that takes no more characters, or None if none does."""
        cut = self._cut(2 * len(self._graph.nodes))
        while cut.trees and cut.characters > characters:
            cut = self._cut(int(cut.positions * min(0.9, characters / cut.characters)))
        return cut if cut.trees else None

    def _cut(self, most: int) -> Cut:
        trees, positions = cut_trees(self._graph, most)
        return Cut(positions, trees, book_length(self._teacher.with_book(trees)))
