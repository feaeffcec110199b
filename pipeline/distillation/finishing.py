"""From a run's teacher to its verified bot."""

from dataclasses import asdict, replace

from pocketzero.arena.lookup import source_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import NetPlayer, SearchPlayer
from pocketzero.arena.results import Result
from pocketzero.cores import available_cores
from pocketzero.engine.play.searcher import Limit
from pocketzero.export.size import characters, describe_characters
from pocketzero.export.verify import bot_player
from pocketzero.pipeline.distillation.bots import new_bot
from pocketzero.pipeline.distillation.candidates import make_candidates
from pocketzero.pipeline.distillation.selection import as_text, hold_contest
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.schedule import SHORTEST_CHALLENGE, Ending
from pocketzero.pipeline.reporting.events import Listener, Reporter
from pocketzero.pipeline.reporting.png import draw_students
from pocketzero.pipeline.reporting.summary import BotFacts, NetFacts, Strength, Summary
from pocketzero.pipeline.reporting.tables import as_csv
from pocketzero.storage import run
from pocketzero.storage.run import RunState


def finish(listener: Listener, plan: Plan, state: RunState, ending: Ending) -> None:
    """Publish a bot where there is an arena, and measure the net that will play.

    The caller holds the folder's BOT_LOCK. This works on one machine, and leaves the trainer's
    files alone, so it can run beside a trainer.
    """
    reporter = Reporter(listener)
    cores = min(plan.config.cores or available_cores(), available_cores())
    player = teacher = plan.stored_player(state.best)
    if plan.makes_bot:
        student = _best_student(plan, state, bot_player(teacher), cores, ending, reporter)
        # Another command may have made a bot since the schedule was drawn up.
        player = new_bot(plan, student, cores, max(ending.challenge, SHORTEST_CHALLENGE), reporter)
    reporter.stage(f"playing {plan.reference.label}")
    match, games = _closing_match(plan, player), plan.config.export.games
    result = play_match(match, games, plan.config.seed, on_threads(cores), seconds=ending.closing)
    _summary(plan, state, teacher, player, result).save(plan.folder)


def _closing_match(plan: Plan, player: NetPlayer) -> Match:
    """Return the match against the reference.

    An outside program meets the compiled bot, and both keep the arena's clock.
    """
    if plan.reference.outside and plan.makes_bot:
        bot = source_player(plan.game, plan.folder.read(run.BOT).decode(), run.BOT)
        return Match(plan.game, bot, plan.reference, Limit())
    return Match(plan.game, player, plan.reference, Limit(ms=_closing_ms(plan)))


def _closing_ms(plan: Plan) -> float:
    return plan.game.clock.thinking_ms if plan.reference.outside else plan.config.export.ms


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
    student = candidates[next(row.name for row in rows if row.chosen)]
    reporter.say(f"{as_text(rows)}\n{describe_characters(characters(student))}")
    return student


def _summary(
    plan: Plan, state: RunState, teacher: NetPlayer, student: NetPlayer, result: Result
) -> Summary:
    def facts(player: NetPlayer, iteration: int | None = None) -> NetFacts:
        return NetFacts(player.net.id, player.net.encoder.name, player.hidden, iteration)

    summary = Summary(
        game=plan.game.name,
        encoder=plan.encoder,
        iterations=state.iteration,
        positions=sum(record.learning.positions for record in state.history),
        teacher=facts(teacher, state.best),
        strength=Strength(
            opponent=plan.reference.label, ms=_closing_ms(plan), **asdict(result.figures())
        ),
    )
    if not plan.makes_bot:
        return summary
    parts = characters(bot_player(student))
    bot = BotFacts(run.present_bot(plan.folder), sum(parts.values()), parts)
    return replace(summary, student=facts(student), bot=bot, limit=plan.config.export.limit)
