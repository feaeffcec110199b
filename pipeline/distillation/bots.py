"""A run's bots: each is verified and kept, and the best of them is bot.cpp."""

from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.nets import open_net
from pocketzero.arena.openings import ArenaOpenings
from pocketzero.arena.players import SearchPlayer
from pocketzero.arena.results import Result, describe
from pocketzero.arena.statistics import CLEAR, Z
from pocketzero.engine.play.searcher import Limit
from pocketzero.errors import UserError
from pocketzero.export.rounding import fitted
from pocketzero.export.source import bot_source
from pocketzero.export.verify import bot_player, verified_source
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile

LEAST_BOOK_SHARE = 0.7  # A book that has grown may hold fewer moves, once it has refuted some.
MOST_ERROR = 0.005  # A present bot that only fits with more rounding is replaced with no match.


def new_bot(
    plan: Plan,
    student: SearchPlayer,
    distilled: SearchPlayer,
    cores: int,
    seconds: float,
    reporter: Reporter,
) -> SearchPlayer:
    """Make the student's bot the run's, if it beats the present one in these seconds.

    `distilled` is the student before it made room for its book. The present bot's net with no
    smaller a book, or with one of the size that the user asked for, needs no match.

    Return the winner.
    """
    folder = plan.folder
    present = run.present_bot(folder)
    reporter.stage("verifying the bot")
    before = present_student(plan)
    is_same_net = before and (before.net.id, before.tuning) == (distilled.net.id, distilled.tuning)
    entry = _keep(plan, student, distilled)
    holder = None
    if present and not (is_same_net and _keeps_the_book(plan, present, student)):
        holder = _unbeaten_present(plan, present, student, cores, seconds, reporter)
    if present and holder:
        reporter.say(f"That is no clear win, so {present} stays. The new bot is in {entry}.")
        # Its source may be older than the engine, or than the game's protocol or clock.
        is_current = folder.read(f"{present}/{run.BOT}") == bot_source(holder).encode()
        entry = present if is_current else _keep(plan, holder, before or holder)
        student = holder
    _present(folder, entry)
    return student


def _keeps_the_book(plan: Plan, entry: str, student: SearchPlayer) -> bool:
    """Say whether the student's book is about as large as a kept bot's, or as the user asked."""
    kept = NetFile.read(plan.folder, f"{entry}/{run.STUDENT}")
    before, now = (sum(len(tree.moves) for tree in net.book) for net in (kept, student.net))
    return plan.config.book.limit is not None or now >= LEAST_BOOK_SHARE * before


def publish_plain_bot(plan: Plan, teacher: SearchPlayer) -> None:
    """Make the teacher the run's bot, rounded as hard as the limit needs, with no matches."""
    bot = fitted(teacher, plan.config.export.limit, most_error=1)
    _present(plan.folder, _keep(plan, bot.player if bot else teacher, teacher))


def present_student(plan: Plan) -> SearchPlayer | None:
    """Return the present bot's net as it was distilled, if there is one that still opens."""
    if not (entry := run.present_bot(plan.folder)):
        return None
    name = run.DISTILLED if plan.folder.has(f"{entry}/{run.DISTILLED}") else run.STUDENT
    try:
        return bot_player(open_net(plan.game, plan.folder, f"{entry}/{name}"))
    except UserError:  # It may use another input set, which was edited since.
        return None


def _keep(plan: Plan, student: SearchPlayer, distilled: SearchPlayer) -> str:
    """Verify the student's bot, store both in a new folder under bots/, and return its name."""
    source = verified_source(student, plan.config.export.limit)
    entry = run.next_bot(plan.folder)
    plan.folder.write(f"{entry}/{run.STUDENT}", student.net.encode())
    if distilled.net.id != student.net.id:
        plan.folder.write(f"{entry}/{run.DISTILLED}", distilled.net.encode())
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
    if not present:
        return None
    reporter.stage("playing the present bot")
    ms = plan.match_ms(cores * seconds, export.games)
    match = Match(plan.game, student, present.player, Limit(ms=ms), ArenaOpenings(student))
    result = play_match(match, export.games, plan.config.seed, on_threads(cores), CLEAR, seconds)
    reporter.say(f"The new bot against {entry} at {ms:g} ms: {describe(result.figures())}")
    return None if is_a_clear_win(result) else present.player


def is_a_clear_win(result: Result) -> bool:
    """Say whether A leads by a standard error. The bot to replace may have taken days."""
    low, high = result.interval
    return result.score - (high - low) / (2 * Z) > 0.5
