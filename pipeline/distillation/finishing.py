"""From a run's teacher to its verified bot."""

from dataclasses import asdict, replace

from pocketzero.arena.match import on_threads, play_match
from pocketzero.arena.players import NetPlayer, SearchPlayer
from pocketzero.cores import available_cores
from pocketzero.export.size import characters, describe_characters
from pocketzero.export.verify import bot_player
from pocketzero.pipeline.distillation.bots import new_bot, present_student
from pocketzero.pipeline.distillation.candidates import make_candidates
from pocketzero.pipeline.distillation.division import Division
from pocketzero.pipeline.distillation.ladder import climb
from pocketzero.pipeline.distillation.reference import reference_match
from pocketzero.pipeline.distillation.selection import as_text, hold_contest
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.provenance import with_trainings
from pocketzero.pipeline.plan.schedule import ARENA_SLOWER, SHORTEST_CHALLENGE, Ending
from pocketzero.pipeline.reporting.events import Listener, Reporter
from pocketzero.pipeline.reporting.png import draw_students
from pocketzero.pipeline.reporting.summary import BotFacts, NetFacts, Strength, Summary
from pocketzero.pipeline.reporting.tables import as_csv
from pocketzero.storage import run
from pocketzero.storage.run import RunState

LADDER_SHARE = 0.6  # Of the closing matches' time. The reference has the rest.
CLOSING_GAMES = 100  # What the time a move against the reference is chosen to afford.


def finish(
    listener: Listener, plan: Plan, state: RunState, ending: Ending, keeps_student: bool = False
) -> None:
    """Publish a bot where there is an arena, and measure the net that will play.

    The caller holds the folder's BOT_LOCK. This works on one machine, and leaves the trainer's
    files alone, so it can run beside a trainer.
    """
    reporter = Reporter(listener)
    cores = min(plan.config.cores or available_cores(), available_cores())
    player = teacher = plan.teacher(state)
    seconds = ending.closing
    ladder = []
    if plan.makes_bot:
        player = _publish(plan, state, bot_player(teacher), cores, ending, reporter, keeps_student)
        reporter.stage("climbing the ladder")
        ladder_seconds = LADDER_SHARE * seconds / (ARENA_SLOWER if plan.reference.outside else 1)
        ladder = climb(plan, state, player, cores, ladder_seconds)
        seconds -= ladder_seconds
    reporter.stage(f"playing {plan.reference.label}")
    strength = _closing_match(plan, player, cores, seconds)
    replace(_summary(plan, state, teacher, player, strength), ladder=ladder).save(plan.folder)


def _publish(
    plan: Plan,
    state: RunState,
    teacher: SearchPlayer,
    cores: int,
    ending: Ending,
    reporter: Reporter,
    keeps_student: bool,
) -> SearchPlayer:
    """Make a student with its book, and return the player of the run's bot after that."""
    division = Division(plan, teacher, takes_any_book=keeps_student)
    if keeps_student:
        distilled = present_student(plan) or teacher
    else:
        export = replace(plan.config.export, limit=plan.config.export.limit - division.reserved)
        leaving_room = replace(plan, config=replace(plan.config, export=export))
        if division.needs_matches:
            ending = replace(ending, choosing=ending.choosing / 2)
        distilled = _best_student(leaving_room, state, teacher, cores, ending, reporter)
    student = division.with_book(distilled, cores, ending.choosing, reporter)
    reporter.say(describe_characters(characters(student)))
    # Another command may have made a bot since the schedule was drawn up.
    seconds = max(ending.challenge, SHORTEST_CHALLENGE)
    return new_bot(plan, student, distilled, cores, seconds, reporter)


def _closing_match(plan: Plan, player: NetPlayer, cores: int, seconds: float) -> Strength:
    reference = plan.reference
    ms = plan.config.export.ms or plan.match_ms(cores * seconds, CLOSING_GAMES)
    if reference.outside:
        ms = plan.game.clock.thinking_ms
    match = reference_match(plan, player, ms)
    games = plan.config.export.games
    result = play_match(match, games, plan.config.seed, on_threads(cores), seconds=seconds)
    return Strength(opponent=reference.label, ms=ms, **asdict(result.figures()))


def _best_student(
    plan: Plan,
    state: RunState,
    teacher: SearchPlayer,
    cores: int,
    ending: Ending,
    reporter: Reporter,
) -> SearchPlayer:
    reporter.stage("distilling")
    candidates = make_candidates(plan, state, teacher, cores, ending.distilling, reporter.say)
    reporter.stage("playing the candidates")
    rows = hold_contest(plan, teacher, candidates, cores, ending.choosing)
    plan.folder.write(run.STUDENTS, as_csv(rows).encode())
    draw_students(plan, rows)
    reporter.say(as_text(rows))
    chosen = candidates[next(row.name for row in rows if row.chosen)]
    return with_trainings(chosen, teacher.net.trainings)


def _summary(
    plan: Plan, state: RunState, teacher: NetPlayer, student: NetPlayer, strength: Strength
) -> Summary:
    def facts(player: NetPlayer, iteration: int | None = None) -> NetFacts:
        return NetFacts(player.net.id, player.net.encoder.name, player.hidden, iteration)

    summary = Summary(
        game=plan.game.name,
        encoder=plan.encoder,
        iterations=state.iteration,
        positions=sum(record.learning.positions for record in state.history),
        teacher=facts(teacher, state.best),
        strength=strength,
    )
    if not plan.makes_bot:
        return summary
    parts = characters(bot_player(student))
    bot = BotFacts(run.present_bot(plan.folder), sum(parts.values()), parts)
    return replace(summary, student=facts(student), bot=bot, limit=plan.config.export.limit)
