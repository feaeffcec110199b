"""From a run's teacher to its verified bot."""

import math
from collections.abc import Sequence

from pocketzero import UserError
from pocketzero.arena.lookup import source_player
from pocketzero.arena.match import Match, Runner, available_cores, on_threads, play_match
from pocketzero.arena.nets import open_net
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.results import Result, describe
from pocketzero.conf.compose import BUDGETS, key_of
from pocketzero.engine.player import Limit
from pocketzero.export.size import characters, describe_characters, utf16_length
from pocketzero.export.source import bot_source
from pocketzero.export.verify import require_bot, verified_source
from pocketzero.pipeline.chart import draw_students
from pocketzero.pipeline.contest import as_text, hold_contest
from pocketzero.pipeline.gate import CLEAR
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.planning import locate, make_plan, read_state
from pocketzero.pipeline.progress import Progress
from pocketzero.pipeline.report import write_report
from pocketzero.pipeline.students import make_candidates
from pocketzero.pipeline.tables import as_csv
from pocketzero.pipeline.tracking import Tracker
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.locks import locked
from pocketzero.storage.run import RunState

VERIFY_SECONDS = 10.0  # About what it takes to compile and check a bot.
CHALLENGE_SECONDS = 15.0  # And to play it against the present one.
STUDENT_SHARE = 0.12  # Of a run goes to its candidates,
LONGEST_STUDY = 3600.0  # but no more seconds than these,
CONTEST_SHARE = 0.4  # and this much of that to their matches.
ARENA_SLOWER = 4  # A closing match at the arena's time lasts this many times as long.


def reserve(plan: Plan) -> float:
    """The seconds that a timed run keeps for its end."""
    if not plan.makes_bot:
        return _closing_seconds(plan) / (1 if plan.reference.outside else 5)
    return _checking_seconds(plan) + min(STUDENT_SHARE * plan.seconds, LONGEST_STUDY)


def distill(overrides: Sequence[str]) -> Folder:
    """The `distill` command. Its settings are not kept, and its minutes are its own."""
    folder = locate(overrides)
    if not (state := read_state(folder)) or not state.iteration:
        raise UserError(f"{folder.path} holds no trained teacher. Name a run with run.dir=FOLDER.")
    budget = [] if BUDGETS & set(map(key_of, overrides)) else ["minutes=2"]
    plan = make_plan([*overrides, *budget, "device=cpu"], folder, state)
    require_bot(plan.game, plan.has_brains)
    with Progress.for_seconds(plan.seconds) as display, Tracker(plan, display) as tracker:
        finish(plan, state, plan.seconds, display)
        write_report(folder)
        tracker.mirror_bot(state)
    return folder


def finish(plan: Plan, state: RunState, seconds: float, display: Progress) -> None:
    """Publish a bot where there is an arena, and measure the net that will play.

    It works on this machine, and leaves the trainer's files alone, so it can run beside one.
    """
    folder, export = plan.folder, plan.config.export
    cores = min(plan.config.cores or available_cores(), available_cores())
    display.stage("waiting for another distillation", minor=True)
    with locked(folder, run.BOT_LOCK, wait=True):
        player = teacher = plan.stored_player(state.best)
        if plan.makes_bot:
            seconds = max(seconds - _checking_seconds(plan), 3)
            student = _best_student(plan, state, teacher, cores, seconds, display)
            player = _new_bot(plan, student, on_threads(cores), display)
        display.stage(f"playing {plan.reference.label}")
        match, seconds = _closing_match(plan, player), _closing_seconds(plan)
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


def _new_bot(plan: Plan, student: NetPlayer, runner: Runner, display: Progress) -> NetPlayer:
    """Make the student's bot the run's, unless the present one is better. Returns the winner."""
    folder, present = plan.folder, run.present_bot(plan.folder)
    display.stage("verifying the bot")
    entry = _publish(plan, student)
    if present and (better := _better_present(plan, present, student, runner, display)):
        # Its net is better, but its source may be older than the game's protocol or clock.
        current = folder.read(f"{present}/{run.BOT}") == bot_source(better).encode()
        entry, student = present if current else _publish(plan, better), better
    folder.write_json(run.PRESENT_BOT, {"from": entry})
    for name in (run.STUDENT, run.BOT):
        folder.write(name, folder.read(f"{entry}/{name}"))
    return student


def _best_student(
    plan: Plan, state: RunState, teacher: NetPlayer, cores: int, seconds: float, display: Progress
) -> NetPlayer:
    display.stage("distilling")
    candidates = make_candidates(plan, state, teacher, cores, seconds * (1 - CONTEST_SHARE))
    display.stage("playing the candidates")
    playing = _match_seconds(seconds) if seconds == math.inf else seconds * CONTEST_SHARE
    rows = hold_contest(plan, teacher, candidates, cores, playing)
    plan.folder.write(run.STUDENTS, as_csv(rows).encode())
    draw_students(plan, rows)
    student = candidates[next(row["name"] for row in rows if row["chosen"])]
    display.say(f"{as_text(rows)}\n{describe_characters(characters(student))}")
    return student


def _publish(plan: Plan, student: NetPlayer) -> str:
    """Verify its bot, and keep both in a new folder under bots/."""
    source, entry = verified_source(student, plan.config.export.limit), run.next_bot(plan.folder)
    plan.folder.write(f"{entry}/{run.STUDENT}", student.net.encode())
    plan.folder.write(f"{entry}/{run.BOT}", source.encode())
    return entry


def _better_present(
    plan: Plan, entry: str, student: NetPlayer, runner: Runner, display: Progress
) -> NetPlayer | None:
    """The present bot's net, if it fits the limit and beats the new student."""
    folder, export = plan.folder, plan.config.export
    try:
        present = open_net(plan.game, folder, f"{entry}/{run.STUDENT}")
    except UserError as error:  # Its input set may be another than the run's, and edited since.
        display.say(f"{error} The new bot replaces it, and it stays in {entry}.")
        return None
    if utf16_length(bot_source(present)) > export.limit:
        return None
    display.stage("playing the present bot")
    # Quick games, but never few: the present bot may have taken days.
    match = Match(plan.game, student, present, Limit(ms=min(export.ms, 1)))
    result = play_match(match, export.games, plan.config.seed, runner, CLEAR)
    display.say(f"The new bot against {entry}: {describe(result.figures())}")
    return present if result.score < 0.5 else None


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


def _checking_seconds(plan: Plan) -> float:
    challenge = CHALLENGE_SECONDS if run.present_bot(plan.folder) else 0
    return VERIFY_SECONDS + _closing_seconds(plan) + challenge


def _closing_seconds(plan: Plan) -> float:
    return _match_seconds(plan.seconds) * (ARENA_SLOWER if plan.reference.outside else 1)


def _match_seconds(run_seconds: float) -> float:
    return 20.0 if run_seconds == math.inf else min(max(0.025 * run_seconds, 2.0), 300.0)
