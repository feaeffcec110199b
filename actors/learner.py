"""The learner as an actor. Only its process imports torch."""

import time
from collections.abc import Sequence
from typing import Any

from pocketzero.actors.cluster import Actor
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Nets, sharing_of
from pocketzero.learner.recipe import QRecipe, Recipe
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile


class LearnerActor(Actor):
    def open(
        self,
        game: Game,
        folder: Folder,
        state: run.RunState,
        recipe: Recipe,
        device: str,
        seed: int,
        q: QRecipe | None,
    ) -> Nets:
        """Start afresh, or from the state's last iteration. Returns the present nets."""
        import torch

        from pocketzero.learner.base import Learner
        from pocketzero.learner.brains import BrainsLearner
        from pocketzero.learner.teacher import TeacherLearner

        torch.set_num_threads(1)  # The other cores play.
        inputs = load_inputs(game, state.encoder.name)
        arguments = inputs, state.hidden, folder, recipe, device, seed
        if q:
            self._learner: Learner = BrainsLearner(*arguments, q)
        else:  # A run keeps its sharing, whatever symmetries or factors the game has gained.
            first = state.iteration and NetFile.read(folder, run.net_name(state.iteration))
            self._learner = TeacherLearner(*arguments, sharing_of(first.layers) if first else None)
        if state.iteration:
            learned = [n for n in run.shard_names(folder) if run.shard_number(n) < state.shards]
            self._learner.restore(run.checkpoint_name(state.iteration), learned)
        return self._learner.nets()

    def holds(self, origin: NetFile) -> bool:
        return self._learner.holds(origin)

    def adopt(
        self, origin: NetFile | None, shards: Sequence[str], steps: float, seconds: float
    ) -> Nets:
        self._learner.adopt(origin, shards, steps, seconds)
        return self._learner.nets()

    def learn(
        self, iteration: int, shards: Sequence[str], progress: float, seconds: float
    ) -> tuple[Nets, dict[str, float]]:
        began = time.monotonic()
        metrics = self._learner.learn(shards, progress, seconds)
        self._learner.save(run.checkpoint_name(iteration))
        return self._learner.nets(), metrics | {"learn_seconds": time.monotonic() - began}


def start_learner(device: str) -> Any:
    return LearnerActor.start(num_cpus=0, num_gpus=int(device == "cuda"))
