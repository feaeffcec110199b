"""From a run's teacher to its verified bot."""

import math
import time
from collections.abc import Sequence

from pocketzero import UserError
from pocketzero.arena.match import Match, available_cores, on_threads, play_match
from pocketzero.arena.nets import open_net
from pocketzero.arena.players import NetPlayer, Player
from pocketzero.arena.results import describe
from pocketzero.conf.compose import BUDGETS, key_of
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Layers
from pocketzero.engine.player import Limit
from pocketzero.export.packing import TOP_LEVEL, best_step
from pocketzero.export.source import utf16_length
from pocketzero.export.verify import rounded, verified_source
from pocketzero.pipeline.gate import stored_player
from pocketzero.pipeline.plan import Plan, locate, make_plan, read_state
from pocketzero.pipeline.progress import Progress
from pocketzero.pipeline.session import locked
from pocketzero.pipeline.tracking import Tracker
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

VERIFY_SECONDS = 10.0  # About what it takes to compile and check a bot.
COUNTED_STEPS = 100  # Of the student, per iteration of a run that counts them.


def reserve(plan: Plan, state: RunState) -> float:
    """The seconds that a timed run keeps for its end."""
    matches = _match_seconds(plan.seconds) * (2 if state.bot else 1)
    trains = plan.student_shape(state.hidden) != state.hidden
    return VERIFY_SECONDS + matches + (0.1 * plan.seconds if trains else 0)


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
    folder, limit = plan.folder, plan.config.export.limit
    match_seconds = _match_seconds(plan.seconds)

    def measure(a: NetPlayer, b: Player) -> dict[str, float]:
        match = Match(plan.game, a, b, Limit(ms=plan.config.export.ms))
        games, seed = plan.config.export.games, plan.config.seed
        return play_match(match, games, seed, on_threads(cores), seconds=match_seconds).figures()

    teacher = stored_player(plan, state.best)
    folder.write(run.TEACHER, teacher.net.encode())
    display.stage("distilling")
    spare = seconds - VERIFY_SECONDS - match_seconds * (2 if state.bot else 1)
    student = rounded(plan.player(_student(plan, state, teacher, max(spare, 3)), "the student"))
    display.stage("verifying the bot")
    source = verified_source(student, limit).encode()
    entry = f"bots/{len(folder.names('bots')) + 1:04}"
    folder.write(f"{entry}/{run.STUDENT}", student.net.encode())
    folder.write(f"{entry}/{run.BOT}", source)

    if state.bot and utf16_length(folder.read(f"{state.bot}/{run.BOT}").decode()) <= limit:
        display.stage("playing the earlier bot")
        earlier = open_net(plan.game, folder, f"{state.bot}/{run.STUDENT}")
        figures = measure(student, earlier)
        display.say(f"The new bot, {entry}, against {state.bot}: {describe(figures)}")
        if figures["score"] < 0.5:
            entry, student = state.bot, earlier
    state.bot = entry
    state.save(folder)
    for name in (run.STUDENT, run.BOT):
        folder.write(name, folder.read(f"{entry}/{name}"))

    display.stage(f"playing {plan.reference.label}")
    summary = {
        "game": plan.game.name,
        "encoder": plan.encoder,
        "iterations": state.iteration,
        "positions": sum(metrics["positions"] for metrics in state.history),
        "teacher": {"id": teacher.net.id, "hidden": state.hidden, "iteration": state.best},
        "student": {"id": student.net.id, "hidden": student.hidden},
        "bot": {"from": entry, "characters": utf16_length(folder.read(run.BOT).decode())},
        "limit": limit,
        "strength": {
            "opponent": plan.reference.label,
            "ms": plan.config.export.ms,
            **measure(student, plan.reference),
        },
    }
    folder.write_json(run.SUMMARY, summary)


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
