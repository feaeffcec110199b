"""The learner as an actor. Only its process imports torch."""

import time
from collections.abc import Sequence
from typing import Any

from pocketzero.actors.cluster import Actor
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Layers
from pocketzero.learner.recipe import Recipe
from pocketzero.storage import run
from pocketzero.storage.folder import Folder


class LearnerActor(Actor):
    def open(
        self,
        game: Game,
        folder: Folder,
        state: run.RunState,
        recipe: Recipe,
        device: str,
        seed: int,
    ) -> Layers:
        """Start afresh, or from the state's last iteration. Returns the present net."""
        import torch

        from pocketzero.learner.teacher import TeacherLearner

        torch.set_num_threads(1)  # The other cores play.
        inputs = load_inputs(game, state.encoder.name)
        self._learner = TeacherLearner(inputs, state.hidden, folder, recipe, device, seed)
        if state.iteration:
            learned = [n for n in run.shard_names(folder) if run.shard_number(n) < state.shards]
            self._learner.restore(run.checkpoint_name(state.iteration), learned)
        return self._learner.layers()

    def adopt(
        self, teacher: NetPlayer | None, shards: Sequence[str], steps: float, seconds: float
    ) -> Layers:
        self._learner.adopt(teacher.network if teacher else None, shards, steps, seconds)
        return self._learner.layers()

    def learn(
        self, iteration: int, shards: Sequence[str], progress: float, seconds: float
    ) -> tuple[Layers, dict[str, float]]:
        began = time.monotonic()
        metrics = self._learner.learn(shards, progress, seconds)
        self._learner.save(run.checkpoint_name(iteration))
        return self._learner.layers(), metrics | {"learn_seconds": time.monotonic() - began}


def start_learner(device: str) -> Any:
    return LearnerActor.start(num_cpus=0, num_gpus=int(device == "cuda"))
