"""Grow a run's opening book on the workers, and store each batch as it comes."""

import math
from functools import partial

from pocketzero.actors.workers import Workers
from pocketzero.arena.book.graph import Graph
from pocketzero.arena.book.growth import grow
from pocketzero.arena.book.search import evals_a_second
from pocketzero.arena.book.stored import read_searches
from pocketzero.awake import awake
from pocketzero.engine.native.faults import watched
from pocketzero.engine.rules.positions import load_rules
from pocketzero.export.verify import bot_player
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage.books import BookStore
from pocketzero.storage.run import RunState

ENOUGH_POSITIONS = 50_000  # Time for more than these goes to deeper searches.
LEAST_SECONDS = 3.0  # Of growth, however long the start and the compiler have taken.


def grow_book(
    plan: Plan, state: RunState, workers: Workers, seconds: float, reporter: Reporter
) -> None:
    """Have the teacher grow the run's book for these seconds.

    A counted run searches a position for each turn that fits into them, with no clock.

    An earlier teacher's book is continued only if it holds more work than these seconds can do.
    Otherwise a new one begins with the games that the user brought, and the old one stays stored.
    """
    deadline = awake() + seconds
    reporter.stage("growing the book")
    teacher = bot_player(plan.teacher(state))
    speed = watched(partial(evals_a_second, teacher))
    affordable = speed * seconds * max(1, len(workers))  # In evaluations.

    store = BookStore.newest(plan.folder)
    searches = read_searches(plan.game, store)
    games = plan.brought_games()
    stored = sum(search.evals for search in searches)
    is_the_teachers = any(search.net == teacher.net.id for search in searches)
    if searches and state.iteration and not is_the_teachers and stored <= affordable:
        rules = load_rules(plan.game)
        games += [rules.position(old.moves, old.setup) for old in searches if old.brought]
        store = BookStore.fresh(plan.folder)
        searches, stored = [], 0
    in_a_turn = speed * plan.game.clock.thinking_ms / 1000
    deeper = (stored + affordable) / ENOUGH_POSITIONS
    evals = plan.config.book.evals or math.ceil(max(1, in_a_turn, deeper))

    graph = Graph(plan.game, searches)
    known = len(graph.nodes)
    search = partial(workers.search_positions, teacher, evals=evals, seconds_each=evals / speed)
    left = max(deadline - awake(), LEAST_SECONDS)
    positions = plan.config.book.positions or math.inf
    if plan.config.iterations:
        turns = math.ceil(1000 * seconds / plan.game.clock.thinking_ms)
        left, positions = math.inf, plan.config.book.positions or turns
    for batch in grow(graph, search, workers.__len__, left, games, positions=positions):
        store.append(batch, teacher.net.game)
        reporter.stage(f"growing the book: {len(graph.nodes):,} positions", minor=True)
    reporter.say(
        f"The book has {len(graph.nodes):,} positions, of which {len(graph.nodes) - known:,} are "
        f"new, with up to {evals:,} evaluations each."
    )
