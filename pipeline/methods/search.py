"""A value net inside the search learns the search's values and the games' results."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import sharing_of
from pocketzero.engine.nets.network import load_shape
from pocketzero.engine.nets.sharing import Sharing, sharing_for
from pocketzero.learner.optimising.cpu_kernels import load_kernels_for
from pocketzero.learner.recipe import LearnerSetup
from pocketzero.pipeline.methods.base import LearnerFactory, Method
from pocketzero.storage.nets import NetFile

if TYPE_CHECKING:
    from pocketzero.learner.methods.base import Learner


class SearchMethod(Method):
    kind = "value"
    shortest_round = 0.2

    def net_settings(self) -> dict[str, float]:
        """Return the search's constants that were chosen in place of the game's."""
        chosen = asdict(self.config.search)
        return {name: value for name, value in chosen.items() if value is not None}

    def compile(self, encoder: str, hidden: list[int]) -> None:
        load_shape(self.game, encoder, *hidden)
        inputs = load_inputs(self.game, encoder)
        load_kernels_for(
            inputs, hidden[0], sharing_for(inputs, hidden[0], self.config.learner.share)
        )

    def learner_factory(self, cores: int, last_net: NetFile | None) -> LearnerFactory:
        """Return a factory that keeps a continued run's weight sharing.

        The sharing stays the same whatever symmetries or factors the game has gained since.
        """
        return partial(_learner, sharing=sharing_of(last_net.layers) if last_net else None)


def _learner(setup: LearnerSetup, sharing: Sharing | None) -> Learner:
    from pocketzero.learner.methods.value import ValueLearner

    return ValueLearner(setup, sharing)


METHOD = SearchMethod
