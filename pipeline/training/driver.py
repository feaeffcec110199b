"""The process that is Ray's driver. It runs the loop, while its parent watches over it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from pocketzero.actors.start import cluster_address, connected
from pocketzero.awake import awake
from pocketzero.cores import available_cores
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.resolve import read_state
from pocketzero.pipeline.plan.schedule import Schedule
from pocketzero.pipeline.reporting.events import Event, Reporter, counted
from pocketzero.pipeline.training.opening import open_run, record_settings
from pocketzero.storage.run import RunState


@dataclass(frozen=True)
class Saved:
    """The driver's message to its supervisor that the run folder now holds this state."""

    state: RunState


@dataclass(frozen=True)
class Trained:
    """The driver's message that training is over, and that the book grows for these seconds."""

    book_seconds: float


def drive(
    send: Callable[[Event | Saved | Trained], None], plan: Plan, schedule: Schedule, used: float
) -> None:
    """Start Ray, train from the folder's state, and grow the book. `used` is the run's clock."""
    began = awake() - used
    address = cluster_address(plan.config.cluster)
    gpus = 1 if plan.device == "cuda" else 0

    def clock() -> float:
        return awake() - began

    reporter = Reporter(send, clock, plan.seconds)
    with connected(address, plan.config.cores, gpus=gpus):
        from pocketzero.actors.cluster import await_cores  # Ray must be imported after its start.
        from pocketzero.actors.learner import learner_device
        from pocketzero.actors.workers import Workers
        from pocketzero.pipeline.training.book_growth import grow_book
        from pocketzero.pipeline.training.learners import train_with_learners
        from pocketzero.pipeline.training.stages import Stages

        present = await_cores(reporter.say)
        cores = plan.config.cores or present  # A cluster may still be growing.
        if not address:
            cores = min(cores, available_cores())
        playing = min(cores, present)
        device = learner_device(plan.device)
        state = open_run(plan, read_state(plan.folder), cores)
        record_settings(plan, state, device, playing)
        reporter.say(_introduction(plan, schedule, state, playing, device))
        send(Saved(state))

        def on_commit() -> None:
            nonlocal playing
            if len(workers) not in (0, playing):  # Self-play's settings follow the workers.
                playing = len(workers)
                record_settings(plan, state, learner_device(plan.device), playing)
            reporter.iteration(state, plan.config.iterations)
            send(Saved(state))

        with Workers(plan.config.cores, reporter.say) as workers:
            if not (state.is_trained and clock() > schedule.training_ends):
                stages = Stages(plan, schedule, state, workers, clock, reporter, on_commit)
                train_with_learners(stages, cores)
            seconds = schedule.book_seconds(clock())
            if seconds and state.is_trained:
                send(Trained(math.inf if plan.config.iterations else seconds))
                grow_book(plan, state, workers, seconds, reporter)


def _introduction(plan: Plan, schedule: Schedule, state: RunState, cores: int, device: str) -> str:
    lines = [
        f"{'Continuing' if state.iteration else 'Training'} {plan.game.name} on "
        f"{plan.encoder} with hidden layers {state.hidden}, in {plan.folder.path}. "
        f"Self-play has {counted(cores, 'core')}, and the learner runs on {device}."
    ]
    if not plan.config.iterations:
        lines.append(str(schedule))
    lines.append(
        "Each new net plays the best so far (gate, with * if it replaces that), and "
        f"{plan.reference.label} at {plan.config.gate.reference_ms:g} ms a move (reference). "
        "Elo is its strength above the net that began the run."
    )
    if plan.origin:
        lines.append(plan.origin.note)
    return "\n".join(lines)
