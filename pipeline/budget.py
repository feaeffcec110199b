"""How a run's time is divided between its training and its end."""

import math
from dataclasses import replace

from pocketzero.pipeline.plan import Plan
from pocketzero.storage import run

VERIFY_SECONDS = 10.0  # About what it takes to compile and check a bot.
CHALLENGE_SECONDS = 15.0  # The least for a new bot's match against the present one.
LEAST_GRACE = 5.0  # Seconds for which the last iteration may run over.
FIRST_NET_SECONDS = 60.0  # After Ray's start, that even the shortest run has for a trained net.
STUDENT_SHARE = 0.12  # Of a run goes to its candidates,
LONGEST_STUDY = 3600.0  # but no more seconds than these,
CONTEST_SHARE = 0.4  # and this much of that to their matches.
SHORTEST_EXTENSION = 30.0  # Seconds of starting and training that are worth another bot.
ARENA_SLOWER = 4  # A closing match at the arena's time lasts this many times as long.


def reserve(plan: Plan, ended: float = 0) -> float:
    """The seconds that a run keeps for its end. If it `ended` before, half the rest at most."""
    extended = ended and plan.seconds >= least_extended(plan, ended)
    most = (plan.seconds - ended) / 2 if extended else math.inf
    if not plan.makes_bot:
        return min(closing_seconds(plan) / (1 if plan.reference.outside else 5), most)
    study = min(STUDENT_SHARE * plan.seconds, LONGEST_STUDY)
    return min(checking_seconds(plan) + study, max(most, checking_seconds(plan)))


def least_extended(plan: Plan, used: float) -> float:
    """The seconds that a finished run must have in all, to train on."""
    as_used = replace(plan, config=replace(plan.config, minutes=used / 60, iterations=None))
    return used + checking_seconds(as_used) + as_used.iteration_seconds + SHORTEST_EXTENSION


def checking_seconds(plan: Plan) -> float:
    challenge = challenge_seconds(plan) if run.present_bot(plan.folder) else 0
    return VERIFY_SECONDS + closing_seconds(plan) + challenge


def challenge_seconds(plan: Plan) -> float:
    return max(CHALLENGE_SECONDS, _match_seconds(plan.seconds))


def last_moment(plan: Plan, until: float, started: float, has_a_teacher: bool) -> float:
    """Return when training that should end at `until` is cut off, on the run's clock."""
    moment = until + max(LEAST_GRACE, plan.iteration_seconds / 2)
    if has_a_teacher:
        return moment
    return max(moment, plan.seconds + LEAST_GRACE, started + FIRST_NET_SECONDS)


def closing_seconds(plan: Plan) -> float:
    return _match_seconds(plan.seconds) * (ARENA_SLOWER if plan.reference.outside else 1)


def divide_study(seconds: float) -> tuple[float, float]:
    """Into those for the candidates' training, and those for their matches."""
    playing = _match_seconds(seconds) if seconds == math.inf else seconds * CONTEST_SHARE
    return seconds * (1 - CONTEST_SHARE), playing


def _match_seconds(run_seconds: float) -> float:
    return 20.0 if run_seconds == math.inf else min(max(0.025 * run_seconds, 2.0), 300.0)
