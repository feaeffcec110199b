"""The `distill` command."""

from collections.abc import Sequence

from pocketzero.awake import awake
from pocketzero.conf.compose import BUDGETS, configure, key_of, merge
from pocketzero.errors import UserError
from pocketzero.export.verify import bot_player, require_arena
from pocketzero.pipeline.distillation.ending import make_bot
from pocketzero.pipeline.plan.resolve import locate, make_plan, read_state
from pocketzero.pipeline.plan.schedule import ending_within
from pocketzero.pipeline.reporting.answers import conclusion
from pocketzero.pipeline.reporting.events import Listener, Reporter
from pocketzero.pipeline.reporting.logbook import logbook
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.tracking import Tracker
from pocketzero.storage import run
from pocketzero.storage.folder import Folder


def distill(overrides: Sequence[str], listener: Listener) -> Folder:
    """Make a run's bot again, and return the run's folder.

    The overrides are not stored, and `minutes` is the time for this distillation alone.
    """
    folder = locate(overrides)
    if not (state := read_state(folder)):
        raise UserError(f"{folder.path} holds no trained teacher. Name a run with run.dir=FOLDER.")
    if not state.is_trained:
        raise UserError(
            f"{folder.path} holds no trained teacher: no net has beaten the untrained one. "
            "Train on with more minutes or iterations."
        )
    budget = [] if BUDGETS & set(map(key_of, overrides)) else ["minutes=2"]
    # A run that chose a GPU can still be distilled on a machine without one.
    device = ["device=auto"] if configure(state.overrides).device == "cuda" else []
    plan = make_plan(merge(device, [*overrides, *budget]), folder, state)
    require_arena(plan.game)
    bot_player(plan.stored_player(state.best))
    with logbook(folder, run.DISTILLING_LOG, listener) as book:
        began = awake()
        reporter = Reporter(book, lambda: awake() - began, plan.seconds)
        with Tracker(plan, reporter) as tracker:
            make_bot(plan, state, ending_within(plan.terms(), plan.seconds), reporter)
            book.write(conclusion(folder))
            write_report(folder)
            tracker.mirror_bot(state)
    return folder
