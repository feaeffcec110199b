"""The process that is Ray's driver. It runs the loop, while its parent watches over it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

from pocketzero.actors.start import cluster_address, connected
from pocketzero.awake import awake
from pocketzero.cores import available_cores
from pocketzero.pipeline.events import Event, Reporter, counted
from pocketzero.pipeline.opening import open_run, record_settings
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.planning import read_state
from pocketzero.storage.run import RunState


@dataclass(frozen=True)
class Saved:
    """The run folder holds this state."""

    state: RunState


def drive(send: Callable[[Event | Saved], None], plan: Plan, used: float, until: float) -> None:
    """Train from the folder's state until the run's clock, now at `used`, is at `until`."""
    began, address = awake() - used, cluster_address(plan.config.cluster)

    def clock() -> float:
        return awake() - began

    reporter = Reporter(send, clock, plan.seconds)
    with connected(address, plan.config.cores, gpus=int(plan.device == "cuda")):
        from pocketzero.actors.cluster import await_cores  # Ray must be imported after its start.
        from pocketzero.actors.learner import learner_device
        from pocketzero.actors.workers import Workers
        from pocketzero.pipeline.loop import Loop

        present = await_cores(reporter.say)
        cores = plan.config.cores or present  # A cluster may still be growing.
        if not address:
            cores = min(cores, available_cores())
        playing, device = min(cores, present), learner_device(plan.device)
        state = open_run(plan, read_state(plan.folder), cores)
        record_settings(plan, state, device, playing)
        reporter.say(_introduction(plan, state, playing, device))
        send(Saved(copy.deepcopy(state)))

        def report(metrics: dict[str, float]) -> None:
            nonlocal playing
            if len(workers) not in (0, playing):  # Self-play's settings follow the workers.
                playing = len(workers)
                record_settings(plan, state, learner_device(plan.device), playing)
            reporter.iteration(state.iteration, metrics, plan.config.iterations)
            send(Saved(copy.deepcopy(state)))

        with Workers(plan.config.cores, reporter.say) as workers:
            Loop(plan, state, workers, clock, reporter, report).run(cores, until)


def _introduction(plan: Plan, state: RunState, cores: int, device: str) -> str:
    text = (
        f"{'Continuing' if state.iteration else 'Training'} {plan.game.name} on "
        f"{plan.encoder} with hidden layers {state.hidden}, in {plan.folder.path}. "
        f"Self-play has {counted(cores, 'core')}, and the learner runs on {device}.\n"
        "Each new net plays the best so far (gate, with * if it replaces that), and "
        f"{plan.reference.label} at {plan.config.gate.reference_ms:g} ms a move (reference)."
    )
    return f"{text}\n{plan.origin.note}" if plan.origin else text
