"""The learner as an actor. Only its process imports torch, and it touches no run folder."""

from __future__ import annotations  # Ray reads them, and `Learner` is not imported.

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pocketzero.actors.cluster import Actor, beside_driver, resources
from pocketzero.actors.remote import Remote
from pocketzero.engine.nets.layers import Nets
from pocketzero.learner.device import choose_device, memory_errors
from pocketzero.learner.recipe import LearnerSetup, Pacing
from pocketzero.storage.nets import NetFile
from pocketzero.storage.records import LearningRecord
from pocketzero.storage.shards import Shard

if TYPE_CHECKING:
    from pocketzero.learner.methods.base import Learner

GPU_SHARE = 0.25  # These nets are small, so the jobs of a sweep can share a GPU.


class LearnerActor(Actor):
    """Forwards calls to a `Learner`. learner/methods/base.py documents the methods."""

    def open(self, make: Callable[[LearnerSetup], Learner], setup: LearnerSetup) -> list[str]:
        """Make the learner, and return what the user should hear about its device."""
        import torch

        torch.set_num_threads(1)  # The other cores play.
        notes: list[str] = []
        with memory_errors():
            self._learner = make(replace(setup, device=choose_device(setup.device, notes.append)))
        return notes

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
        with memory_errors():
            self._learner.adopt(origin, steps, seconds)

    def learn(
        self, shards: Sequence[Shard], pacing: Pacing
    ) -> tuple[LearningRecord | None, list[str]]:
        """Return the round's record, and any complaints about shards or the window since."""
        with memory_errors():
            record = self._learner.learn(shards, pacing)
        replay = self._learner.replay
        complaints = replay.complaints
        replay.complaints = []
        return record, complaints

    def nets(self) -> Nets:
        return self._learner.nets()

    def checkpoint(self) -> bytes:
        return self._learner.checkpoint()


def learner_device(wanted: str) -> str:
    """Resolve `auto` by the GPUs that the cluster has now, since their node may be lost."""
    if wanted != "auto":
        return wanted
    return "cuda" if resources("GPU") else "cpu"


def start_learner(device: str) -> Remote[LearnerActor]:
    """Start a learner on any node with a GPU, or else on the driver's, the least likely to go."""
    if device == "cuda":
        return Remote(LearnerActor, num_cpus=0, num_gpus=GPU_SHARE)
    return Remote(LearnerActor, num_cpus=0, scheduling_strategy=beside_driver())
