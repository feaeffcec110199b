"""From a run's teacher to its verified bot."""

import math
import time
from collections.abc import Sequence

from pocketzero import UserError
from pocketzero.arena.match import Match, available_cores, on_threads, play_match
from pocketzero.arena.nets import open_net
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.results import describe
from pocketzero.conf.compose import BUDGETS, key_of
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Layers
from pocketzero.engine.player import Limit
from pocketzero.export.packing import TOP_LEVEL, best_step
from pocketzero.export.source import utf16_length
from pocketzero.export.verify import rounded, verified_source
from pocketzero.pipeline.gate import CLEAR, stored_player
from pocketzero.pipeline.plan import Plan, locate, make_plan, read_state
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
    trains = plan.student_shape(state.hidden) != state.hidden
    return _checking_seconds(plan, state) + (0.1 * plan.seconds if trains else 0)


def distill(overrides: Sequence[str]) -> Folder:
    """The `distill` command. Its settings are not kept, and its minutes are its own."""
    folder = locate(overrides)
    if not (state := read_state(folder)) or not state.iteration:
        raise UserError(f"{folder.path} holds no trained teacher. Name a run with run.dir=FOLDER.")
    with locked(folder):
        state = RunState.read(folder)
        budget = [] if BUDGETS & set(map(key_of, overrides)) else ["minutes=2"]
        plan = make_plan([*overrides, *budget], folder, state)
        with (
            Progress.for_seconds(plan.seconds, plan.device) as display,
            Tracker(plan, display) as tracker,
        ):
            finish(plan, state, plan.config.cores or available_cores(), plan.seconds, display)
            tracker.mirror(state, finished=True)
    return folder


def finish(plan: Plan, state: RunState, cores: int, seconds: float, display: Progress) -> None:
    """Make a student, publish its bot unless the present one is better, and write the summary."""
    folder, export, runner = plan.folder, plan.config.export, on_threads(cores)
    teacher = stored_player(plan, state.best)
    folder.write(run.TEACHER, teacher.net.encode())
    display.stage("distilling")
    layers = _student(plan, state, teacher, max(seconds - _checking_seconds(plan, state), 3))
    student = rounded(plan.player(layers, "the student"))
    display.stage("verifying the bot")
    source = verified_source(student, export.limit).encode()
    entry = run.next_bot(folder)
    folder.write(f"{entry}/{run.STUDENT}", student.net.encode())
    folder.write(f"{entry}/{run.BOT}", source)

    def characters(name: str) -> int:
        return utf16_length(folder.read(f"{name}/{run.BOT}").decode())

    if (
        state.bot
        and state.bot != entry
        and folder.has(state.bot)
        and characters(state.bot) <= export.limit
    ):
        # Quick games, but never few: the present bot may have taken days.
        display.stage("playing the present bot")
        present = open_net(plan.game, folder, f"{state.bot}/{run.STUDENT}")
        match = Match(plan.game, student, present, Limit(ms=min(export.ms, 1)))
        result = play_match(match, export.games, plan.config.seed, runner, CLEAR)
        display.say(f"The new bot, {entry}, against {state.bot}: {describe(result.figures())}")
        if result.score < 0.5:
            entry, student = state.bot, present

    display.stage(f"playing {plan.reference.label}")
    match = Match(plan.game, student, plan.reference, Limit(ms=export.ms))
    result = play_match(
        match, export.games, plan.config.seed, runner, seconds=_match_seconds(plan.seconds)
    )
    summary = {
        "game": plan.game.name,
        "encoder": plan.encoder,
        "iterations": state.iteration,
        "positions": sum(metrics["positions"] for metrics in state.history),
        "teacher": {"id": teacher.net.id, "hidden": state.hidden, "iteration": state.best},
        "student": {"id": student.net.id, "hidden": student.hidden},
        "bot": {"from": entry, "characters": characters(entry)},
        "limit": export.limit,
        "strength": {"opponent": plan.reference.label, "ms": export.ms, **result.figures()},
    }
    state.bot = entry
    state.save(folder)
    for name in (run.STUDENT, run.BOT):
        folder.write(name, folder.read(f"{entry}/{name}"))
    folder.write_json(run.SUMMARY, summary)


def _checking_seconds(plan: Plan, state: RunState) -> float:
    return VERIFY_SECONDS + _match_seconds(plan.seconds) + (CHALLENGE_SECONDS if state.bot else 0)


def _match_seconds(run_seconds: float) -> float:
    return 20.0 if run_seconds == math.inf else min(max(0.025 * run_seconds, 2.0), 300.0)


def _student(plan: Plan, state: RunState, teacher: NetPlayer, seconds: float) -> Layers:
    """A teacher that fits loses less by rounding than by being learned again."""
    hidden = plan.student_shape(state.hidden)
    if hidden == state.hidden:
        return teacher.net.layers
    import torch

    from pocketzero.learner.replay import Replay
    from pocketzero.learner.student import train_student

    torch.set_num_threads(1)
    deadline, recipe = time.monotonic() + seconds, plan.recipe
    replay = Replay(plan.game, plan.folder, recipe.window_megabytes, recipe.horizon)
    replay.recall(run.shard_names(plan.folder), at_most=state.history[-1]["window"])
    if not replay.window:
        raise UserError(
            f"A smaller student learns from games, and {plan.folder.at('shards')} has none."
        )
    return train_student(
        load_inputs(plan.game, plan.encoder),
        teacher.net.layers,
        hidden,
        replay.window,
        recipe,
        grid=lambda layers: (best_step(layers["input_weight"]), TOP_LEVEL),
        device=plan.device,
        seed=plan.config.seed,
        steps=COUNTED_STEPS * (plan.config.iterations or math.inf),
        seconds=max(1, deadline - time.monotonic()),
    )
