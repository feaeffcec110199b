"""The learner as an actor. Only its process imports torch, and it touches no run folder."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ray

from pocketzero.actors.cluster import Actor, beside_driver, resources
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import Nets
from pocketzero.engine.sharing import Sharing
from pocketzero.learner.device import choose_device
from pocketzero.learner.recipe import QRecipe, Recipe
from pocketzero.storage.nets import NetFile
from pocketzero.storage.shards import Shard

GPU_SHARE = 0.25  # These nets are small, so the jobs of a sweep can share a GPU.


@dataclass(frozen=True)
class LearnerSetup:
    game: Game
    encoder: str
    hidden: list[int]
    recipe: Recipe
    device: str
    seed: int
    q: QRecipe | None = None
    sharing: Sharing | None = None  # In place of the game's present one.


class LearnerActor(Actor):
    """learner/base.py explains these methods."""

    def open(self, setup: LearnerSetup) -> None:
        import torch

        from pocketzero.learner.base import Learner
        from pocketzero.learner.brains import BrainsLearner
        from pocketzero.learner.teacher import TeacherLearner

        torch.set_num_threads(1)  # The other cores play.
        inputs, device = load_inputs(setup.game, setup.encoder), choose_device(setup.device)
        arguments = inputs, setup.hidden, setup.recipe, device, setup.seed
        self._learner: Learner = (
            BrainsLearner(*arguments, setup.q)
            if setup.q
            else TeacherLearner(*arguments, setup.sharing)
        )

    def restore(self, checkpoint: bytes, source: str) -> None:
        self._learner.restore(checkpoint, source)

    def inherit(self, positions: int) -> None:
        self._learner.inherit(positions)

    def end_iteration(self) -> None:
        self._learner.end_iteration()

    def recall(self, shards: Sequence[Shard]) -> bool:
        return self._learner.recall(shards)

    def holds(self, origin: NetFile) -> bool:
        return self._learner.holds(origin)

    def adopt(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        self._learner.adopt(origin, steps, seconds)

    def learn(
        self, shards: Sequence[Shard], progress: float, seconds: float, lessons: int
    ) -> tuple[dict[str, float] | None, list[str]]:
        """The metrics, and what was wrong with any shards since the last lesson."""
        began, cpu, replay = time.monotonic(), time.process_time(), self._learner.replay
        metrics = self._learner.learn(shards, progress, seconds, lessons)
        complaints, replay.complaints = replay.complaints, []
        times = {
            "learn_seconds": time.monotonic() - began,
            "learn_cpu_seconds": time.process_time() - cpu,
        }
        return metrics and metrics | times, complaints

    def nets(self) -> Nets:
        return self._learner.nets()

    def checkpoint(self) -> bytes:
        return self._learner.checkpoint()


def learner_device(wanted: str) -> str:
    """Resolve `auto` by the GPUs that the cluster has now, since their node may be lost."""
    if wanted != "auto":
        return wanted
    return "cuda" if resources("GPU") else "cpu"


def start_learner(device: str) -> Any:
    """On any node with a GPU, or else on the driver's, which is the least likely to vanish."""
    if device == "cuda":
        return LearnerActor.start(num_cpus=0, num_gpus=GPU_SHARE)
    return LearnerActor.start(num_cpus=0, scheduling_strategy=beside_driver())


def stop_learner(learner: Any) -> None:
    ray.kill(learner)
