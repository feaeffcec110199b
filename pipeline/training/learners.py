"""Start a learner from what the run folder holds, and replace one that fails."""

import math
from dataclasses import replace

from pocketzero.actors.cluster import Died
from pocketzero.arena.nets import open_net
from pocketzero.errors import UserError
from pocketzero.learner.recipe import Diverged
from pocketzero.pipeline.distillation.candidates import note_on_ties
from pocketzero.pipeline.plan.refining import REFINING_RATE_SHARE, refines
from pocketzero.pipeline.training.learner_client import PATIENCE, LearnerClient
from pocketzero.pipeline.training.loop import loop
from pocketzero.pipeline.training.pace import Pace, pace_of
from pocketzero.pipeline.training.stages import Stages
from pocketzero.storage import run

RETRIES = 3  # Restarts of a learner that fails before it has finished another iteration.
COUNTED_ADOPTION_STEPS = 500  # Training steps on what `from=` gave, in a counted run.
ADOPTION_SHARDS = 8  # Shards that each worker plays while the learner adopts the origin.
LONGEST_ADOPTION_SHARD = 30.0  # The most seconds of a shard played during an adoption.


def train_with_learners(stages: Stages, cores: int) -> None:
    """Run the loop to its end. After a learner fails, another goes on from the last checkpoint."""
    plan, state = stages.plan, stages.state
    failures: list[int] = []  # For each failure, the last iteration finished before it.
    rate_share = 1.0
    if refines(plan.folder, state, plan.core_minutes(cores)):
        rate_share = REFINING_RATE_SHARE
        stages.reporter.say(
            "The net of from= is well trained and brings no games, so it learns at "
            f"{rate_share:.0%} of learner.rate."
        )
    while True:
        patience = PATIENCE * 2 ** len(failures)  # In case its work just takes that long.
        learner = LearnerClient(
            plan, state, stages.store, stages.workers, stages.reporter, stages.gate.poll, patience
        )
        pace = pace_of(stages, learner)
        try:
            with learner:
                learner.start_opening(cores, rate_share)
                if state.iteration:
                    _continue(stages, learner, pace)
                else:
                    _begin(stages, learner, pace)
                loop(pace, learner, stages.gate)
            return
        except Died as error:
            cause = f"The learner died. {error}"
        except Diverged as error:
            cause = str(error)
            rate_share /= 2
        stages.gate.finish()
        failures.append(state.iteration)
        if failures.count(state.iteration) > RETRIES:
            raise UserError(f"{cause} That happened {RETRIES + 1} times in a row.")
        stages.reporter.say(f"{cause} It goes back to the end of iteration {state.iteration}.")


def _continue(stages: Stages, learner: LearnerClient, pace: Pace) -> None:
    """Restore the learner from its checkpoint. Self-play starts without waiting for it."""
    state, feed = stages.state, stages.feed
    pace.set_self_play(stages.schedule.iteration_seconds(state.iteration), progress=1)
    player = stages.plan.stored_player(state.playing)
    feed.follow(replace(feed.order, player=player, first_waiting=learner.shards))
    learner.await_opening()
    learner.restore()


def _begin(stages: Stages, learner: LearnerClient, pace: Pace) -> None:
    """Store net 0, and have the workers play it."""
    plan, state, feed = stages.plan, stages.state, stages.feed
    plan.method.compile(plan.encoder, state.hidden)  # Meanwhile torch loads.
    if note := note_on_ties(plan, state.hidden):
        stages.reporter.say(note)
    learner.await_opening()
    if state.inherited is not None:
        _adopt(stages, learner)
    first = plan.player(state.hidden, learner.nets(), "net 0")
    plan.folder.write(run.net_name(0), first.net.encode())
    pace.set_self_play(stages.schedule.iteration_seconds(0), progress=0)
    feed.follow(replace(feed.order, player=first, first_waiting=learner.shards))
    stages.meter.lap()


def _adopt(stages: Stages, learner: LearnerClient) -> None:
    """Give the learner what `from=` named. While it learns that, the old teacher plays."""
    plan, state, feed = stages.plan, stages.state, stages.feed
    stages.reporter.stage("learning from the origin")
    teacher = open_net(plan.game, plan.folder, run.ORIGIN) if plan.folder.has(run.ORIGIN) else None
    seconds = stages.schedule.adoption_seconds(stages.clock())
    if not (teacher and learner.holds(teacher.net)):
        shard_seconds = min(seconds / ADOPTION_SHARDS, LONGEST_ADOPTION_SHARD)
        feed.follow(replace(feed.order, player=teacher, seconds=shard_seconds, first_waiting=None))
        if not state.shards:  # A net file comes without games, so half of the time makes some.
            seconds /= 2
            _play_first_games(stages, seconds)
    learner.inherit()
    steps = COUNTED_ADOPTION_STEPS if plan.config.iterations else math.inf
    learner.adopt(teacher.net if teacher else None, steps, seconds)


def _play_first_games(stages: Stages, seconds: float) -> None:
    """Have the origin's teacher play games, and record them as inherited."""
    state = stages.state
    end = stages.clock() + seconds
    if stages.plan.config.iterations:
        stages.feed.play_counted(0)
    else:
        stages.wait_until(lambda: stages.clock() > end and stages.store.end > 0)
    state.inherited = state.shards = stages.store.end
    state.save(stages.plan.folder)
