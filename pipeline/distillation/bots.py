"""A run's bots: each is verified and kept, and the best of them is bot.cpp."""

from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.nets import open_net
from pocketzero.arena.players import SearchPlayer
from pocketzero.arena.results import Result, describe
from pocketzero.arena.statistics import CLEAR, Z
from pocketzero.engine.play.searcher import Limit
from pocketzero.errors import UserError
from pocketzero.export.rounding import fitted
from pocketzero.export.source import bot_source
from pocketzero.export.verify import bot_player, verified_source
from pocketzero.pipeline.distillation.selection import CORE_SECONDS
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage import run
from pocketzero.storage.folder import Folder

LEAST_MS = 1.0  # The least time per move against the present bot, unless export.ms is less.
MOST_ERROR = 0.005  # A present bot that only fits with more rounding is replaced with no match.


def new_bot(
    plan: Plan, student: SearchPlayer, cores: int, seconds: float, reporter: Reporter
) -> SearchPlayer:
    """Make the student's bot the run's, if it beats the present one in these seconds.

    Return the winner.
    """
    folder = plan.folder
    present = run.present_bot(folder)
    reporter.stage("verifying the bot")
    entry = _keep(plan, student)
    holder = None
    if present:
        holder = _unbeaten_present(plan, present, student, cores, seconds, reporter)
    if present and holder:
        reporter.say(f"That is no clear win, so {present} stays. The new bot is in {entry}.")
        # Its source may be older than the engine, or than the game's protocol or clock.
        is_current = folder.read(f"{present}/{run.BOT}") == bot_source(holder).encode()
        entry = present if is_current else _keep(plan, holder)
        student = holder
    _present(folder, entry)
    return student


def publish_plain_bot(plan: Plan, teacher: SearchPlayer) -> None:
    """Make the teacher the run's bot, rounded as hard as the limit needs, with no matches."""
    bot = fitted(teacher, plan.config.export.limit, most_error=1)
    _present(plan.folder, _keep(plan, bot.player if bot else teacher))


def _keep(plan: Plan, student: SearchPlayer) -> str:
    """Verify the student's bot, store both in a new folder under bots/, and return its name."""
    source = verified_source(student, plan.config.export.limit)
    entry = run.next_bot(plan.folder)
    plan.folder.write(f"{entry}/{run.STUDENT}", student.net.encode())
    plan.folder.write(f"{entry}/{run.BOT}", source.encode())
    return entry


def _present(folder: Folder, entry: str) -> None:
    """Copy a kept bot to the top of the run folder. What a user has put there is kept."""
    folder.write_json(run.PRESENT_BOT, {"from": entry})
    for name in (run.STUDENT, run.BOT):
        copies = [f"{kept}/{name}" for kept in reversed(folder.names("bots"))]
        folder.write_keeping(name, folder.read(f"{entry}/{name}"), folder.is_among(copies))


def _unbeaten_present(
    plan: Plan, entry: str, student: SearchPlayer, cores: int, seconds: float, reporter: Reporter
) -> SearchPlayer | None:
    """Return the present bot's net, unless it cannot fit the limit or the student beats it."""
    export = plan.config.export
    try:
        stored = bot_player(open_net(plan.game, plan.folder, f"{entry}/{run.STUDENT}"))
        present = fitted(stored, export.limit, MOST_ERROR)
    except UserError as error:  # It may use another input set, which was edited since.
        reporter.say(f"{error} The new bot replaces it, and it stays in {entry}.")
        return None
    if not present or (stored.net.id, stored.tuning) == (student.net.id, student.tuning):
        return None
    reporter.stage("playing the present bot")
    ms = challenge_ms(plan, cores * seconds)
    match = Match(plan.game, student, present.player, Limit(ms=ms))
    result = play_match(match, export.games, plan.config.seed, on_threads(cores), CLEAR, seconds)
    reporter.say(f"The new bot against {entry} at {ms:g} ms: {describe(result.figures())}")
    return None if is_a_clear_win(result) else present.player


def challenge_ms(plan: Plan, core_seconds: float) -> float:
    """Return the milliseconds per move for the match against the present bot.

    This is as near the arena's time as the match can afford, since width pays more there.
    """
    chosen = plan.config.export.ms
    affordable = min(chosen * core_seconds / CORE_SECONDS, max(chosen, plan.game.clock.thinking_ms))
    return round(max(affordable, min(chosen, LEAST_MS)), 2)


def is_a_clear_win(result: Result) -> bool:
    """Say whether A leads by a standard error. The bot to replace may have taken days."""
    low, high = result.interval
    return result.score - (high - low) / (2 * Z) > 0.5
