"""What `selfplay.replay` names: another run's games, to learn from in place of playing any."""

import math
from dataclasses import dataclass

from pocketzero.arena.nets import require_rules
from pocketzero.errors import UserError
from pocketzero.pipeline.plan.origin import origin_run
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState


@dataclass(frozen=True)
class Replayed:
    """A run's shards in the order of their playing, which some iterations share equally."""

    folder: Folder
    names: list[str]
    iterations: int

    def next_names(self, state: RunState | None, first: int) -> list[str]:
        """Return the next iteration's shards. The learner's next shard has the number `first`."""
        used = first - (state.inherited or 0) if state else 0
        left = self.names[used:]
        iterations = self.iterations - (state.iteration if state else 0)
        if len(left) < iterations:
            raise UserError(
                f"Each iteration needs a shard, and {self.folder.path} has {len(left)} left for "
                f"{iterations}. Give fewer iterations, or selfplay.replay=null to play new games."
            )
        return left[: math.ceil(len(left) / max(1, iterations))]


def find_replayed(plan: Plan, state: RunState | None) -> Replayed | None:
    """Return the games that the run replays, if any. Raise UserError if they will not do."""
    text, iterations = plan.config.selfplay.replay, plan.config.iterations
    if not text:
        return None
    if not iterations:
        raise UserError("selfplay.replay counts its work, so give iterations=N and no minutes.")
    if not (folder := origin_run(text)):
        raise UserError(f"selfplay.replay={text} is not a run folder.")
    if folder.path == plan.folder.path:
        raise UserError("A run cannot replay its own games. Choose another run.dir.")
    source = RunState.read(folder)
    require_rules(plan.game, source.game, folder.path)
    if source.method != plan.config.method:
        raise UserError(f"{folder.path} was not trained with method={plan.config.method}.")
    replayed = Replayed(folder, run.shard_names(folder), iterations)
    replayed.next_names(state, state.shards if state else 0)
    return replayed
