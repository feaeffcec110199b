"""From a run's teacher to its verified bot."""

import math
import time
from collections.abc import Sequence

from pocketzero import UserError
from pocketzero.arena.match import Match, Runner, available_cores, on_threads, play_match
from pocketzero.arena.nets import open_net
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.results import Result, describe
from pocketzero.conf.compose import BUDGETS, key_of
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Layers
from pocketzero.engine.player import Limit
from pocketzero.export.packing import best_step
from pocketzero.export.source import bot_source, finest_fit, utf16_length
from pocketzero.export.verify import require_bot, rounded, verified_source
from pocketzero.pipeline.gate import CLEAR
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.planning import locate, make_plan
from pocketzero.pipeline.progress import Progress
from pocketzero.pipeline.session import locked
from pocketzero.pipeline.tracking import Tracker
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

VERIFY_SECONDS = 10.0  # About what it takes to compile and check a bot.
CHALLENGE_SECONDS = 15.0  # And to play it against the present one.
COUNTED_STEPS = 100  # Of the student, per iteration of a run that counts them.


def reserve(plan: Plan, state: RunState) -> float:
    """The seconds that a timed run keeps for its end."""
    if not plan.makes_bot:
        return _match_seconds(plan.seconds) / 5
    share = 0.15 if plan.student_encoder != plan.encoder else 0.1
    return _checking_seconds(plan, state) + (share * plan.seconds if _learns(plan, state) else 0)


def distill(overrides: Sequence[str]) -> Folder:
    """The `distill` command. Its settings are not kept, and its minutes are its own."""
    folder = locate(overrides)
    untrained = f"{folder.path} holds no trained teacher. Name a run with run.dir=FOLDER."
    if not folder.has(run.STATE):
        raise UserError(untrained)
    with locked(folder):
        if not (state := RunState.read(folder)).iteration:
            raise UserError(untrained)
        budget = [] if BUDGETS & set(map(key_of, overrides)) else ["minutes=2"]
        plan = make_plan([*overrides, *budget], folder, state)
        require_bot(plan.game, plan.has_brains)
        with (
            Progress.for_seconds(plan.seconds, plan.device) as display,
            Tracker(plan, display) as tracker,
        ):
            finish(plan, state, plan.config.cores or available_cores(), plan.seconds, display)
            tracker.mirror(state, finished=True)
    return folder


def finish(plan: Plan, state: RunState, cores: int, seconds: float, display: Progress) -> None:
    """Publish the teacher and, where there is an arena, a bot. Measure the one that will play."""
    folder, export, runner = plan.folder, plan.config.export, on_threads(cores)
    teacher = plan.stored_player(state.best)
    folder.write(run.TEACHER, teacher.net.encode())
    player = _new_bot(plan, state, teacher, seconds, runner, display) if plan.makes_bot else teacher
    display.stage(f"playing {plan.reference.label}")
    match = Match(plan.game, player, plan.reference, Limit(ms=export.ms))
    seconds = _match_seconds(plan.seconds)
    result = play_match(match, export.games, plan.config.seed, runner, seconds=seconds)
    if state.bot:
        state.save(folder)
        for name in (run.STUDENT, run.BOT):
            folder.write(name, folder.read(f"{state.bot}/{name}"))
    folder.write_json(run.SUMMARY, _summary(plan, state, teacher, player, result))


def _new_bot(
    plan: Plan,
    state: RunState,
    teacher: NetPlayer,
    seconds: float,
    runner: Runner,
    display: Progress,
) -> NetPlayer:
    """Make a student and its bot, which `state` then names unless the present one is better."""
    folder, limit = plan.folder, plan.config.export.limit
    display.stage("distilling")
    layers = _student(plan, state, teacher, max(seconds - _checking_seconds(plan, state), 3))
    student = rounded(plan.player({"value": layers}, "the student", plan.student_encoder), limit)
    display.stage("verifying the bot")
    present = state.bot if state.bot and folder.has(state.bot) else None
    state.bot = _publish(plan, student)
    if present and (better := _better_present(plan, present, student, runner, display)):
        # Its net is better, but its source may be older than the game's protocol or clock.
        current = folder.read(f"{present}/{run.BOT}") == bot_source(better).encode()
        state.bot = present if current else _publish(plan, better)
        return better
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
        "strength": {"opponent": plan.reference.label, "ms": export.ms, **result.figures()},
    }
    if state.bot:
        bot = {"from": state.bot, "characters": _characters(plan.folder, state.bot)}
        summary |= {"student": facts(student), "bot": bot, "limit": export.limit}
    return summary


def _characters(folder: Folder, entry: str) -> int:
    return utf16_length(folder.read(f"{entry}/{run.BOT}").decode())


def _checking_seconds(plan: Plan, state: RunState) -> float:
    return VERIFY_SECONDS + _match_seconds(plan.seconds) + (CHALLENGE_SECONDS if state.bot else 0)


def _match_seconds(run_seconds: float) -> float:
    return 20.0 if run_seconds == math.inf else min(max(0.025 * run_seconds, 2.0), 300.0)


def _learns(plan: Plan, state: RunState) -> bool:
    """A teacher that fits loses less by rounding than by being learned again."""
    return (plan.student_encoder, plan.student_shape(state.hidden)) != (plan.encoder, state.hidden)


def _student(plan: Plan, state: RunState, teacher: NetPlayer, seconds: float) -> Layers:
    if not _learns(plan, state):
        return teacher.net.layers
    deadline, recipe = time.monotonic() + seconds, plan.recipe
    import torch

    from pocketzero.learner.replay import Replay
    from pocketzero.learner.student import Lesson, train_student

    torch.set_num_threads(1)
    replay = Replay(plan.game, plan.folder, recipe.window_megabytes, recipe.horizon)
    replay.recall(run.shard_names(plan.folder), at_most=state.history[-1]["window"])
    if not replay.window:
        raise UserError(f"This student learns from games, and {plan.folder.at('shards')} has none.")
    inputs, hidden = load_inputs(plan.game, plan.student_encoder), plan.student_shape(state.hidden)
    top = finest_fit(plan.game, inputs.name, hidden, plan.config.export.limit)
    steps = COUNTED_STEPS * (plan.config.iterations or math.inf)
    limits = steps, max(1, deadline - time.monotonic())
    return train_student(
        inputs,
        hidden,
        Lesson(teacher.network, replay.window, recipe, plan.device, plan.config.seed, *limits),
        grid=lambda layers: (best_step(layers["input_weight"], top), top),
    )
