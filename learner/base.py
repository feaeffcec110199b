"""What every learner of a run does: keep a window of games, checkpoints and an origin's nets."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import Nets, hidden_of
from pocketzero.learner.recipe import Recipe
from pocketzero.learner.replay import Replay
from pocketzero.learner.reshape import holds, reshaped
from pocketzero.learner.trainer import Trainer, finite
from pocketzero.storage.formats import stamp
from pocketzero.storage.nets import NetFile
from pocketzero.storage.shards import Shard
from pocketzero.storage.tensors import decode_tensors, encode_tensors


class Learner(ABC):
    def __init__(
        self, inputs: Inputs, trainers: dict[str, Trainer], recipe: Recipe, seed: int
    ) -> None:
        self.replay = Replay(inputs.game, recipe.window_megabytes, recipe.horizon)
        self._inputs, self._trainers, self._recipe, self._seed = inputs, trainers, recipe, seed
        self._positions = 0  # In the whole run.
        self._lessons = 1  # In an iteration.

    def nets(self) -> Nets:
        return {name: trainer.layers() for name, trainer in self._trainers.items()}

    def learn(
        self, shards: Sequence[Shard], progress: float, seconds: float = math.inf, lessons: int = 1
    ) -> dict[str, float] | None:
        """Take in new shards and train, `progress` of the way through the run.

        It is one of an iteration's `lessons`. Returns metrics, unless the shards held nothing.
        """
        deadline, recipe, self._lessons = time.monotonic() + seconds, self._recipe, lessons
        fresh, games = self.replay.take_in(shards)
        if not fresh:
            return None
        self._positions += fresh
        span = max(fresh, int(self._positions * recipe.window_share))
        steps = math.ceil(fresh * recipe.reuse / recipe.batch)
        self._require_numbers()
        metrics = self._train(fresh, span, steps, progress, deadline)
        self._require_numbers()
        window = min(span, len(self.replay.window))
        return metrics | {
            "positions": fresh,
            "games": games,
            "duplicate_games": self.replay.duplicate_share(),
            "window": window,
            "oldest_shard": self.replay.oldest_within(window),
        }

    def end_iteration(self) -> None:
        """Start counting duplicate games anew."""
        self.replay.forget_games()

    def inherit(self, positions: int) -> None:
        """Count so many positions of another run as this one's past."""
        self._positions = positions

    def recall(self, shards: Iterable[Shard]) -> bool:
        """Refill the window from past shards, the newest first. Returns whether it has enough."""
        return self.replay.recall(shards, max(1, self._positions * self._recipe.window_share))

    def holds(self, origin: NetFile) -> bool:
        """Whether its nets can start with exactly the origin's values."""
        return origin.encoder.name == self._inputs.name and all(
            holds(hidden_of(trainer.weights), trainer.sharing.blocks, origin.nets[name])
            for name, trainer in self._trainers.items()
        )

    def adopt(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Start from another run's nets and the window. Learning them takes up to either limit."""
        if origin and self.holds(origin):
            for name, trainer in self._trainers.items():
                trainer.assign(
                    reshaped(self._inputs, origin.nets[name], trainer.average, trainer.sharing)
                )
        elif self.replay.window:
            self._learn_from(origin, steps, seconds)

    def checkpoint(self) -> bytes:
        tensors = {
            f"{net}.{key}": tensor
            for net, trainer in self._trainers.items()
            for key, tensor in trainer.state().items()
        }
        return encode_tensors(stamp("checkpoint", positions=self._positions), tensors)

    def restore(self, checkpoint: bytes, source: str) -> None:
        header, tensors = decode_tensors(checkpoint, "checkpoint", source)
        for net, trainer in self._trainers.items():
            trainer.restore(tensors, f"{net}.")
        self._positions = header["positions"]

    def _require_numbers(self) -> None:
        """Rounding to integers would hide a weight that is none."""
        for trainer in self._trainers.values():
            for weights in trainer.average.values():
                finite(weights.sum())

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
