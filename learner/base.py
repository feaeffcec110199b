"""What every learner of a run does: keep a window of games, checkpoints and an origin's nets."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Nets, hidden_of, holds
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.replay import Replay
from pocketzero.learner.reshape import reshaped
from pocketzero.learner.trainer import Trainer
from pocketzero.storage.folder import Folder
from pocketzero.storage.header import stamp
from pocketzero.storage.nets import NetFile
from pocketzero.storage.tensors import decode_tensors, encode_tensors


class Learner(ABC):
    def __init__(
        self,
        inputs: Inputs,
        trainers: dict[str, Trainer],
        folder: Folder,
        recipe: Recipe,
        seed: int,
    ) -> None:
        self.replay = Replay(inputs.game, folder, recipe.window_megabytes, recipe.horizon)
        self._inputs, self._trainers = inputs, trainers
        self._folder, self._recipe, self._seed = folder, recipe, seed
        self._positions = 0  # In the whole run.

    def nets(self) -> Nets:
        return {name: trainer.layers() for name, trainer in self._trainers.items()}

    def learn(
        self, shards: Sequence[str], progress: float, seconds: float = math.inf
    ) -> dict[str, float]:
        """Take in new shards and train, `progress` of the way through the run. Returns metrics."""
        deadline, recipe = time.monotonic() + seconds, self._recipe
        fresh, games, duplicates = self.replay.take_in(shards)
        self._positions += fresh
        span = max(fresh, int(self._positions * recipe.window_share))
        steps = math.ceil(fresh * recipe.reuse / recipe.batch)
        return self._train(fresh, span, steps, progress, deadline) | {
            "positions": fresh,
            "games": games,
            "duplicate_games": duplicates,
            "window": min(span, len(self.replay.window)),
        }

    def holds(self, origin: NetFile) -> bool:
        """Whether its nets can start with exactly the origin's values."""
        return origin.encoder.name == self._inputs.name and all(
            holds(hidden_of(trainer.weights), trainer.sharing.blocks, origin.nets[name])
            for name, trainer in self._trainers.items()
        )

    def adopt(
        self, origin: NetFile | None, shards: Sequence[str], steps: float, seconds: float
    ) -> None:
        """Start from another run's games and nets. Learning them takes up to either limit."""
        deadline = time.monotonic() + seconds
        self._positions = self.replay.count(shards)
        self.replay.recall(shards, at_most=max(1, self._positions * self._recipe.window_share))
        if origin and self.holds(origin):
            for name, trainer in self._trainers.items():
                trainer.assign(
                    reshaped(self._inputs, origin.nets[name], trainer.average, trainer.sharing)
                )
        else:
            self._learn_from(origin, steps, max(1, deadline - time.monotonic()))

    def save(self, name: str) -> None:
        tensors = {
            f"{net}.{key}": tensor
            for net, trainer in self._trainers.items()
            for key, tensor in trainer.state().items()
        }
        self._folder.write(
            name, encode_tensors(stamp("checkpoint", positions=self._positions), tensors)
        )

    def restore(self, name: str, shards: Sequence[str]) -> None:
        header, tensors = decode_tensors(
            self._folder.read(name), "checkpoint", self._folder.at(name)
        )
        for net, trainer in self._trainers.items():
            trainer.restore(tensors, f"{net}.")
        self._positions = header["positions"]
        self.replay.recall(shards)

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._positions])

    @abstractmethod
    def _train(
        self, fresh: int, span: int, steps: float, progress: float, deadline: float
    ) -> dict[str, float]:
        """Learn from the newest `span` positions, of which `fresh` are new. Returns metrics."""

    @abstractmethod
    def _learn_from(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Learn the window, and the origin's nets where they can teach."""
