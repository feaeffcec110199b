"""Make a run's bot in a child, so that a hang or a crash there still leaves the run a bot."""

import math

from pocketzero.actors.child import Child, Crashed
from pocketzero.awake import awake
from pocketzero.engine.native.faults import GameFault
from pocketzero.errors import UserError
from pocketzero.export.verify import bot_player
from pocketzero.pipeline.distillation.bots import publish_plain_bot
from pocketzero.pipeline.distillation.finishing import finish
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.schedule import Ending
from pocketzero.pipeline.reporting.events import Listener, Reporter
from pocketzero.storage import run
from pocketzero.storage.locks import Busy, locked
from pocketzero.storage.run import RunState

SLACK = 120.0  # Seconds for a slow compiler or a busy machine.
OVERRUN = 1.2  # The work counts as hung after this many times its seconds, and the slack.


def make_bot(
    plan: Plan,
    state: RunState,
    ending: Ending,
    reporter: Reporter,
    patience: float = math.inf,
    keeps_student: bool = False,
) -> None:
    """Distil, verify and measure in about the ending's seconds.

    If that fails, a run with no bot gets one straight from its teacher before the error is raised.
    Another distillation in the folder is waited for, up to the seconds `patience`. With
    `keeps_student`, nothing is distilled, and the present student gets the run's book.
    """
    try:
        with locked(plan.folder, run.BOT_LOCK, patience):
            _make_or_rescue(plan, state, ending, reporter, keeps_student)
    except Busy as error:
        raise UserError(f"{error} Once it is done, the same command makes this bot.") from error


def _make_or_rescue(
    plan: Plan, state: RunState, ending: Ending, reporter: Reporter, keeps_student: bool
) -> None:
    deadline = awake() + OVERRUN * ending.seconds + SLACK

    try:
        with Child(
            finish, plan, state, ending, keeps_student, listener=reporter.relay_timed
        ) as child:
            child.result(lambda: awake() > deadline)
    except (Crashed, GameFault) as error:
        cause = str(error) if isinstance(error, GameFault) else f"Making the bot failed ({error})."
        if not plan.makes_bot:
            raise UserError(cause) from error
        if not run.present_bot(plan.folder):
            reporter.say(f"{cause}\nThe teacher becomes a bot as it is, with no matches.")
            _rescue(plan, state, reporter, cause)
        bot = plan.folder.at(run.BOT)
        raise UserError(
            f"{cause}\nThe best bot so far is {bot}. The same command tries again."
        ) from error


def _rescue(plan: Plan, state: RunState, reporter: Reporter, cause: str) -> None:
    deadline = awake() + SLACK
    try:
        with Child(_publish_teacher, plan, state, listener=reporter.relay) as child:
            child.result(lambda: awake() > deadline)
    except (Crashed, UserError) as error:
        raise UserError(f"{cause}\nThe teacher could not become a bot either: {error}") from error


def _publish_teacher(_: Listener, plan: Plan, state: RunState) -> None:
    publish_plain_bot(plan, bot_player(plan.teacher(state)))
