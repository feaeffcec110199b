"""Where a stored book meets the engine."""

from pocketzero.arena.nets import require_rules
from pocketzero.engine.definition.game import Game
from pocketzero.storage.books import BookSearch, BookStore


def read_searches(game: Game, store: BookStore) -> list[BookSearch]:
    """Return all of a book's searches, the oldest first. Refuse those of other rules."""
    batches = store.batches()
    for rules in {rules for _, rules in batches}:
        require_rules(game, rules, store.path)
    return [search for searches, _ in batches for search in searches]
