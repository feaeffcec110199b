"""The `distill` command."""

from collections.abc import Sequence

from pocketzero import UserError
from pocketzero.awake import awake
from pocketzero.conf.compose import BUDGETS, key_of
from pocketzero.export.verify import require_bot
from pocketzero.pipeline.conclusion import conclusion
from pocketzero.pipeline.ending import make_bot
from pocketzero.pipeline.events import Listener, Reporter
from pocketzero.pipeline.logbook import logbook
from pocketzero.pipeline.planning import locate, make_plan, read_state
from pocketzero.pipeline.report import write_report
from pocketzero.pipeline.tracking import Tracker
from pocketzero.storage import run
from pocketzero.storage.folder import Folder


def distill(overrides: Sequence[str], listener: Listener) -> Folder:
    """Make a run's bot again. These settings are not kept, and their minutes are its own."""
    folder = locate(overrides)
    if not (state := read_state(folder)):
        raise UserError(f"{folder.path} holds no trained teacher. Name a run with run.dir=FOLDER.")
    if not state.is_trained:
        raise UserError(
            f"{folder.path} holds no trained teacher: no net has beaten the untrained one. "
            "Train on with more minutes or iterations."
        )
    budget = [] if BUDGETS & set(map(key_of, overrides)) else ["minutes=2"]
    plan = make_plan([*overrides, *budget, "device=cpu"], folder, state)
    require_bot(plan.game, plan.has_brains)
    with logbook(folder, run.DISTILLING_LOG, listener) as book:
        began = awake()
        reporter = Reporter(book, lambda: awake() - began, plan.seconds)
        with Tracker(plan, reporter) as tracker:
            make_bot(plan, state, plan.seconds, reporter)
            book.write(conclusion(folder))
            write_report(folder)
            tracker.mirror_bot(state)
    return folder
