"""Deep Q-learning: a net for each seat learns a value for each move, with no search."""

import math
from functools import partial
from typing import TYPE_CHECKING

from pocketzero.engine.nets.qnets import load_q_shape
from pocketzero.engine.rules.positions import load_rules
from pocketzero.learner.optimising.cpu_kernels import load_kernels
from pocketzero.learner.recipe import LearnerSetup, QRecipe
from pocketzero.pipeline.methods.base import LearnerFactory, Method
from pocketzero.storage.nets import NetFile
from pocketzero.storage.records import LearningRecord

if TYPE_CHECKING:
    from pocketzero.learner.methods.base import Learner

FIRST_SHARD_POSITIONS = 2000  # A shard's size until the learner's speed is known.
MOST_THREADS = 16  # The most threads that compute targets.


class QMethod(Method):
    kind = "q"
    shortest_round = 1.0

    def net_settings(self) -> dict[str, float]:
        return {"temperature": self.config.selfplay.temperature}

    def compile(self, encoder: str, hidden: list[int]) -> None:
        load_q_shape(self.game, encoder, *hidden)
        load_kernels(hidden[0], hidden[0])

    def learner_factory(self, cores: int, last_net: NetFile | None) -> LearnerFactory:
        q = self.config.q
        return partial(_learner, q=QRecipe(q.target_steps, q.discount, min(cores, MOST_THREADS)))

    def require_game(self) -> None:
        load_rules(self.game).actions()

    def shard_positions(self, seconds: float, last: LearningRecord | None) -> int:
        """Limit a shard to what can be learned: Q-networks play far faster than they learn."""
        if last is None:
            return FIRST_SHARD_POSITIONS
        return math.ceil(seconds * last.positions / last.learn_seconds)

    def plays_against_random(self, progress: float) -> bool:
        return progress < self.config.q.random_share


def _learner(setup: LearnerSetup, q: QRecipe) -> Learner:
    from pocketzero.learner.methods.q import QLearner

    return QLearner(setup, q)


METHOD = QMethod
