"""The `train` command: open a run, train, and make its bot."""

import math
from collections.abc import Sequence

from pocketzero.conf.compose import BUDGETS, key_of
from pocketzero.cores import available_cores
from pocketzero.errors import UserError
from pocketzero.pipeline.distillation.ending import SLACK, make_bot
from pocketzero.pipeline.plan.clock import RunClock
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.replayed import find_replayed
from pocketzero.pipeline.plan.resolve import locate, make_plan, read_state, state_to_continue
from pocketzero.pipeline.plan.resume import is_the_runs_copy
from pocketzero.pipeline.plan.schedule import SHORTEST_BOOK, Ending, least_extended, schedule
from pocketzero.pipeline.reporting.answers import conclusion
from pocketzero.pipeline.reporting.events import Listener, Reporter
from pocketzero.pipeline.reporting.logbook import Logbook, logbook
from pocketzero.pipeline.reporting.png import draw_chart
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.pipeline.reporting.tracking import Tracker
from pocketzero.pipeline.training.opening import has_this_game, open_run, record_settings
from pocketzero.pipeline.training.supervisor import Supervisor
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.locks import Busy, locked
from pocketzero.storage.run import RunState


def train(
    overrides: Sequence[str], started: float, listener: Listener, parent: str | None = None
) -> Folder:
    """Train a run to its end, and return its folder.

    `started` is when the command began, on the awake clock. `parent` is a sweep's run in MLflow.
    """
    folder = locate(overrides)
    state = state_to_continue(folder)
    plan = make_plan(overrides, folder, state)
    if not state or state.finished != plan.overrides:  # A mistake in these files shows now.
        find_replayed(plan, state)
        plan.start_positions()
        plan.brought_games()
    with locked(folder, run.TRAINER_LOCK), logbook(folder, run.TRAINING_LOG, listener) as book:
        if read_state(folder) != state:
            raise UserError(f"Another pocketzero has just worked in {folder.path}. Try again.")
        clock = RunClock(folder, started)
        reporter = Reporter(book, clock, plan.seconds)
        with Tracker(plan, reporter, parent) as tracker:
            if is_the_runs_copy(plan.game, folder):
                reporter.say("The game's files are not where they were, so the run's copy serves.")
            if state and _is_finished(plan, state, clock()):
                reporter.say(f"This run is finished. {_how_to_extend(plan, state, clock())}")
            else:
                with clock:
                    state = _work(plan, state, clock, reporter, book, tracker)
                book.write(conclusion(folder))
            write_report(folder)
            tracker.mirror(state, finished=True)
    return folder


def _is_finished(plan: Plan, state: RunState, used: float) -> bool:
    """Say whether the run ended under these settings, or a new budget adds too little to train.

    After an edit that keeps the rules, such as to the protocol, the bot must be made again.
    """
    if state.finished is None or not state.is_trained or not has_this_game(plan):
        return False
    changed = set(map(key_of, set(state.finished) ^ set(plan.overrides)))
    if not changed <= BUDGETS:
        return False
    if plan.config.iterations:
        return state.iteration >= plan.config.iterations
    return not changed or plan.seconds < least_extended(plan.terms(), used)


def _how_to_extend(plan: Plan, state: RunState | None, used: float) -> str:
    if plan.config.iterations:
        return f"To train on, give iterations={state.iteration + 1 if state else 1} or more."
    seconds = max(least_extended(plan.terms(), used), plan.seconds) + 10
    return f"To train on, give minutes={math.ceil(seconds / 30) / 2:g} or more."


def _work(
    plan: Plan,
    state: RunState | None,
    clock: RunClock,
    reporter: Reporter,
    book: Logbook,
    tracker: Tracker,
) -> RunState:
    """Train if any time or iterations are left, make the bot, and return the final state."""
    times = schedule(plan.terms(), state.ended if state else 0)
    count = plan.config.iterations
    last_start = times.training_ends + max(0, times.book - SHORTEST_BOOK)

    def is_budget_spent(iteration: int) -> bool:
        return iteration >= count if count else clock() > last_start

    if state and state.is_trained and is_budget_spent(state.iteration):
        advice = _how_to_extend(plan, state, clock() + times.ending.seconds)
        reporter.say(f"Only this run's end is left. {advice}")
        _reopen(plan, state)
        ending = times.ending_at(
            min(clock(), times.training_ends + times.book)
        )  # It gets all its time.
    else:
        try:
            Supervisor(plan, clock, reporter, book, tracker).train(state, times)
        except UserError as error:
            if count or isinstance(error, Busy):
                raise
            raise _after_a_last_bot(plan, times.ending, reporter, error) from error
        state = read_state(plan.folder)
        ending = times.ending_at(clock())
    if not state or not state.is_trained:
        raise UserError(
            "No net of this run has beaten the untrained one that it began with, so it has no "
            f"bot. {_how_to_extend(plan, state, clock())}"
        )
    _end(plan, state, ending, reporter)
    state.finished = plan.overrides
    state.ended = clock()
    state.save(plan.folder)
    return state


def _reopen(plan: Plan, state: RunState) -> None:
    cores = plan.config.cores or available_cores()
    record_settings(plan, open_run(plan, state, cores), plan.device, cores)


def _end(plan: Plan, state: RunState, ending: Ending, reporter: Reporter) -> None:
    draw_chart(plan, state)
    plan.publish_teacher(state)
    make_bot(plan, state, ending, reporter, patience=ending.seconds + SLACK)


def _after_a_last_bot(
    plan: Plan, ending: Ending, reporter: Reporter, error: UserError
) -> UserError:
    """Make a bot of what a failed run has learned, and return the error to end with."""
    folder = plan.folder
    state = read_state(folder)
    summary = Summary.read(folder)
    is_new = state and (not summary or summary.teacher.iteration != state.best)
    if state and state.is_trained and is_new and plan.makes_bot:
        reporter.say(f"{error}\nTraining stops here, and the best net so far becomes a bot.")
        try:
            _end(plan, state, ending, reporter)
        except UserError as second:
            reporter.say(str(second))
    if folder.has(run.BOT):
        return UserError(f"{error}\nThe best bot so far is {folder.at(run.BOT)}.")
    return UserError(str(error))
