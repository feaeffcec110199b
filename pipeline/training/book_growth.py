"""Grow a run's opening book on the workers, and store each batch as it comes."""

from functools import partial

from pocketzero.actors.workers import Workers
from pocketzero.arena.book.graph import Graph
from pocketzero.arena.book.growth import grow
from pocketzero.arena.book.search import evals_a_second
from pocketzero.arena.book.stored import read_searches
from pocketzero.awake import awake
from pocketzero.engine.native.faults import watched
from pocketzero.export.verify import bot_player
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage.books import BookStore
from pocketzero.storage.run import RunState


def grow_book(
    plan: Plan, state: RunState, workers: Workers, seconds: float, reporter: Reporter
) -> None:
    """Have the teacher grow the run's book for these seconds.

    An earlier teacher's book is continued only if it holds more work than these seconds can do.
    Otherwise a new one begins, and the old one stays in the folder.
    """
    deadline = awake() + seconds
    reporter.stage("growing the book")
    teacher = bot_player(plan.teacher(state))
    speed = watched(partial(evals_a_second, teacher))
    evals = plan.config.book.evals or max(1, round(speed * plan.game.clock.thinking_ms / 1000))

    store = BookStore.newest(plan.folder)
    searches = read_searches(plan.game, store)
    is_the_teachers = any(search.net == teacher.net.id for search in searches)
    is_large = sum(search.evals for search in searches) > speed * seconds * max(1, len(workers))
    if searches and state.iteration and not is_the_teachers and not is_large:
        store = BookStore.fresh(plan.folder)
        searches = []

    graph = Graph(plan.game, searches)
    known = len(graph.nodes)
    search = partial(workers.search_positions, teacher, evals=evals, seconds_each=evals / speed)
    for batch in grow(graph, search, workers.__len__, deadline - awake(), plan.brought_games()):
        store.append(batch, teacher.net.game)
        reporter.stage(f"growing the book: {len(graph.nodes):,} positions", minor=True)
    reporter.say(
        f"The book has {len(graph.nodes):,} positions, of which {len(graph.nodes) - known:,} are "
        f"new, with up to {evals:,} evaluations each."
    )
