"""The `book` command: grow a run's opening book, and make its bot again."""

from collections.abc import Sequence

from pocketzero.actors.child import Child, Crashed
from pocketzero.actors.start import cluster_address, connected
from pocketzero.awake import awake
from pocketzero.conf.compose import key_of, merge
from pocketzero.cores import available_cores
from pocketzero.errors import UserError
from pocketzero.export.rounding import fitted
from pocketzero.export.verify import bot_player, require_arena
from pocketzero.pipeline.distillation.bots import present_student
from pocketzero.pipeline.distillation.ending import SLACK, make_bot
from pocketzero.pipeline.plan.plan import DEFAULT_MINUTES, Plan
from pocketzero.pipeline.plan.resolve import locate, make_plan, state_to_continue
from pocketzero.pipeline.plan.schedule import book_ending
from pocketzero.pipeline.reporting.answers import conclusion
from pocketzero.pipeline.reporting.events import Listener, Reporter
from pocketzero.pipeline.reporting.logbook import logbook
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.tracking import Tracker
from pocketzero.pipeline.training.opening import open_run
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.locks import locked
from pocketzero.storage.run import RunState


def extend_book(overrides: Sequence[str], started: float, listener: Listener) -> Folder:
    """Grow a run's book for `minutes`, make its bot again, and return the run's folder.

    The overrides apply to this command alone. With `from=`, a new run begins that has a net and no
    training. `started` is when the command began, on the awake clock.
    """
    if "iterations" in map(key_of, overrides):
        raise UserError("A book grows for some minutes, so it takes no iterations.")
    folder = locate(overrides)
    state = state_to_continue(folder)
    if not state and "from" not in map(key_of, overrides):
        raise _no_teacher(folder)
    plan = make_plan(
        [*merge([f"minutes={DEFAULT_MINUTES}"], overrides), "device=cpu"], folder, state
    )
    _require_a_book(plan, state)
    with locked(folder, run.TRAINER_LOCK), logbook(folder, run.BOOK_LOG, listener) as log:
        if not state or plan.origin:
            lasting = [text for text in overrides if key_of(text) in ("game", "from")]
            cores = plan.config.cores or available_cores()
            state = open_run(make_plan(lasting, folder, state), state, cores)
        reporter = Reporter(log, lambda: awake() - started, plan.seconds)
        ending = book_ending(plan.terms())
        _grow_in_a_child(plan, state, plan.seconds - ending.seconds - (awake() - started), reporter)
        with Tracker(plan, reporter) as tracker:
            make_bot(plan, state, ending, reporter, ending.seconds + SLACK, keeps_student=True)
            log.write(conclusion(folder))
            if state.iteration:
                write_report(folder)
                tracker.mirror_bot(state)
    return folder


def _no_teacher(folder: Folder) -> UserError:
    return UserError(
        f"{folder.path} holds no trained teacher. Name a run with run.dir=FOLDER, or give a net "
        "its book in a new folder with from=NET."
    )


def _require_a_book(plan: Plan, state: RunState | None) -> None:
    """Raise UserError unless there is a net to grow a book, and a bot that could use one."""
    require_arena(plan.game)
    if plan.origin and plan.origin.teacher:
        student = bot_player(plan.origin.teacher)
    elif state and (state.is_trained or plan.folder.has(run.ORIGIN)):
        student = present_student(plan) or bot_player(plan.teacher(state))
    else:
        raise _no_teacher(plan.folder)
    if not plan.makes_book:
        raise UserError(f"The setups of {plan.game.name} repeat too seldom for a book to pay.")
    limit = plan.config.export.limit
    if not fitted(student.with_book(()), limit):
        raise UserError(
            f"{student.label} does not fit export.limit={limit}, even with no book. Give a "
            "higher limit, or make a smaller student with `pocketzero distill` first."
        )
    plan.brought_games()  # A mistake in their file shows now.


def _grow_in_a_child(plan: Plan, state: RunState, seconds: float, reporter: Reporter) -> None:
    """Grow the book in Ray's driver. What it has stored is used, whatever becomes of it."""
    deadline = awake() + max(0, seconds) + SLACK
    reporter.stage("starting")
    try:
        with Child(_drive, plan, state, seconds, listener=reporter.relay_timed) as driver:
            driver.result(lambda: awake() > deadline)
    except Crashed as crash:
        reporter.say(f"Ray or its driver failed ({crash}). The bot gets the book as it stands.")


def _drive(listener: Listener, plan: Plan, state: RunState, seconds: float) -> None:
    deadline = awake() + seconds
    reporter = Reporter(listener)
    with connected(cluster_address(plan.config.cluster), plan.config.cores, gpus=0):
        from pocketzero.actors.cluster import await_cores  # Ray must be imported after its start.
        from pocketzero.actors.workers import Workers
        from pocketzero.pipeline.training.book_growth import grow_book

        await_cores(reporter.say)
        with Workers(plan.config.cores, reporter.say) as workers:
            grow_book(plan, state, workers, max(0, deadline - awake()), reporter)
