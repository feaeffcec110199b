"""From a run's teacher to its verified bot."""

from pocketzero.arena.lookup import source_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.results import Result
from pocketzero.cores import available_cores
from pocketzero.engine.player import Limit
from pocketzero.export.size import characters, describe_characters
from pocketzero.pipeline.bots import new_bot
from pocketzero.pipeline.budget import checking_seconds, closing_seconds, divide_study
from pocketzero.pipeline.chart import draw_students
from pocketzero.pipeline.contest import as_text, hold_contest
from pocketzero.pipeline.events import Listener, Reporter
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.students import make_candidates
from pocketzero.pipeline.tables import as_csv
from pocketzero.storage import run
from pocketzero.storage.locks import locked
from pocketzero.storage.run import RunState

WAITING = "waiting for another distillation"


def finish(listener: Listener, plan: Plan, state: RunState, seconds: float) -> None:
    """Publish a bot where there is an arena, and measure the net that will play.

    It works on this machine, and leaves the trainer's files alone, so it can run beside one.
    """
    folder, export, reporter = plan.folder, plan.config.export, Reporter(listener)
    cores = min(plan.config.cores or available_cores(), available_cores())
    reporter.stage(WAITING, minor=True)
    with locked(folder, run.BOT_LOCK, wait=True):
        player = teacher = plan.stored_player(state.best)
        if plan.makes_bot:
            seconds = max(seconds - checking_seconds(plan), 3)
            student = _best_student(plan, state, teacher, cores, seconds, reporter)
            player = new_bot(plan, student, cores, reporter)
        reporter.stage(f"playing {plan.reference.label}")
        match, seconds = _closing_match(plan, player), closing_seconds(plan)
        result = play_match(
            match, export.games, plan.config.seed, on_threads(cores), seconds=seconds
        )
        folder.write_json(run.SUMMARY, _summary(plan, state, teacher, player, result))


def _closing_match(plan: Plan, player: NetPlayer) -> Match:
    """An outside program meets the bot itself, and both keep the arena's clock."""
    if plan.reference.outside and plan.makes_bot:
        bot = source_player(plan.game, plan.folder.read(run.BOT).decode(), run.BOT)
        return Match(plan.game, bot, plan.reference, Limit())
    return Match(plan.game, player, plan.reference, Limit(ms=_closing_ms(plan)))


def _closing_ms(plan: Plan) -> float:
    return plan.game.clock.thinking_ms if plan.reference.outside else plan.config.export.ms


def _best_student(
    plan: Plan, state: RunState, teacher: NetPlayer, cores: int, seconds: float, reporter: Reporter
) -> NetPlayer:
    reporter.stage("distilling")
    learning, playing = divide_study(seconds)
    candidates = make_candidates(plan, state, teacher, cores, learning, reporter.say)
    reporter.stage("playing the candidates")
    rows = hold_contest(plan, teacher, candidates, cores, playing)
    plan.folder.write(run.STUDENTS, as_csv(rows).encode())
    draw_students(plan, rows)
    student = candidates[next(row["name"] for row in rows if row["chosen"])]
    reporter.say(f"{as_text(rows)}\n{describe_characters(characters(student))}")
    return student


def _summary(
    plan: Plan, state: RunState, teacher: NetPlayer, student: NetPlayer, result: Result
) -> dict[str, object]:
    def facts(player: NetPlayer) -> dict[str, object]:
        return {"id": player.net.id, "encoder": player.net.encoder.name, "hidden": player.hidden}

    export = plan.config.export
    summary = {
        "game": plan.game.name,
        "encoder": plan.encoder,
        "iterations": state.iteration,
        "positions": sum(metrics["positions"] for metrics in state.history),
        "teacher": facts(teacher) | {"iteration": state.best},
        "strength": {"opponent": plan.reference.label, "ms": _closing_ms(plan), **result.figures()},
    }
    if plan.makes_bot:
        parts = characters(student)
        bot = {
            "from": run.present_bot(plan.folder),
            "characters": sum(parts.values()),
            "parts": parts,
        }
        summary |= {"student": facts(student), "bot": bot, "limit": export.limit}
    return summary
