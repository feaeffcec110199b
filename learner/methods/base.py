"""What every learner of a run does: keep a window of games, checkpoints and an origin's nets."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import Layers, Nets
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.device import feeding_threads
from pocketzero.learner.models.reshape import holds, reshaped
from pocketzero.learner.optimising.trainer import Trainer, finite
from pocketzero.learner.recipe import LearnerSetup, Pacing
from pocketzero.storage.formats import stamp
from pocketzero.storage.nets import NetFile
from pocketzero.storage.records import LearningRecord, UnitHealth
from pocketzero.storage.shards import Shard
from pocketzero.storage.tensors import decode_tensors, encode_tensors


class Trained(NamedTuple):
    """The outcome of one training round's gradient steps."""

    steps: int
    loss: float
    fresh_loss: float  # The loss on the new positions, before the steps.
    health: UnitHealth


class Learner(ABC):
    """The base of each learning method: a replay window, and a trainer for each net."""

    def __init__(self, setup: LearnerSetup, trainers: dict[str, Trainer]) -> None:
        """Start with an empty window. `trainers` maps the name of each net to its trainer."""
        self._inputs, self._hidden = load_inputs(setup.game, setup.encoder), setup.hidden
        self._trainers = trainers
        self._recipe, self._seed = setup.recipe, setup.seed
        megabytes = setup.recipe.window_megabytes
        threads = max(setup.threads, feeding_threads(setup.device))
        self.replay = Replay(setup.game, megabytes, setup.recipe.horizon, threads)
        self._has_filled = False  # Whether the window has been found too small.
        self._positions = 0  # Positions played in the whole run.

    def nets(self) -> Nets:
        """Return each net's running average, in the engine's integers."""
        return {name: trainer.layers() for name, trainer in self._trainers.items()}

    def learn(self, shards: Sequence[Shard], pacing: Pacing) -> LearningRecord | None:
        """Take in new shards and run one training round.

        Return the round's record, or None if the shards held no positions.
        """
        began, cpu = time.monotonic(), time.process_time()
        recipe = self._recipe
        deadline = began + pacing.seconds
        fresh, games = self.replay.take_in(shards, lambda: self._meanwhile(shards, deadline))
        if not fresh:
            return None
        self._positions += fresh
        span = max(fresh, int(self._positions * recipe.window_share))
        steps = math.ceil(fresh * recipe.reuse / recipe.batch)
        self._require_numbers()
        trained = self._train(fresh, span, steps, pacing, deadline)
        self._require_numbers()
        self._note_a_full_window(span)
        window = min(span, len(self.replay.window))
        return LearningRecord(
            positions=fresh,
            games=games,
            duplicate_games=self.replay.duplicate_share(),
            steps=trained.steps,
            reuse=trained.steps * recipe.batch / fresh,
            loss=trained.loss,
            fresh_loss=trained.fresh_loss,
            window=window,
            oldest_shard=self.replay.oldest_within(window),
            learn_seconds=time.monotonic() - began,
            learn_cpu_seconds=time.process_time() - cpu,
            health=trained.health,
        )

    def end_iteration(self) -> None:
        """Start counting duplicate games anew."""
        self.replay.forget_games()

    def inherit(self, positions: int) -> None:
        """Count `positions` positions of another run as already played in this one."""
        self._positions = positions

    def recall(self, shards: Iterable[Shard]) -> bool:
        """Refill the window from past shards, newest first. Return whether it has enough."""
        return self.replay.recall(shards, max(1, self._positions * self._recipe.window_share))

    def holds(self, origin: NetFile) -> bool:
        """Return whether this learner's nets can start with exactly the origin's values."""
        return origin.encoder.name == self._inputs.name and all(
            holds(
                self._hidden, trainer.sharing.blocks, origin.architecture.hidden, origin.nets[name]
            )
            for name, trainer in self._trainers.items()
        )

    def adopt(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Initialise the nets from another run's nets and from the window.

        Nets that fit exactly are copied. Otherwise they are trained for at most `steps` and
        `seconds`.
        """
        if origin and self.holds(origin):
            for name, trainer in self._trainers.items():
                self._assign(trainer, origin.architecture.hidden, origin.nets[name])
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

    def _assign(self, trainer: Trainer, hidden: Sequence[int], layers: Layers) -> None:
        """Give a trainer as much of a net with these widths as fits."""
        weights = reshaped(
            self._inputs, hidden, layers, self._hidden, trainer.average, trainer.sharing
        )
        trainer.assign(weights)

    def _note_a_full_window(self, span: int) -> None:
        """Tell the user, once, that the window cannot hold the newest `span` positions."""
        capacity = self.replay.window.capacity
        if span > capacity and not self._has_filled:
            self._has_filled = True
            self.replay.complaints.append(
                f"The replay window is full, so batches come from the newest {capacity:,} "
                "positions. A higher learner.window_megabytes keeps more."
            )

    def _require_numbers(self) -> None:
        """Raise Diverged if any weight is NaN or infinite. Quantisation would hide it."""
        for trainer in self._trainers.values():
            for weights in trainer.average.values():
                finite(weights.sum())

    def _random(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._positions])

    def _meanwhile(self, shards: Sequence[Shard], deadline: float) -> None:  # noqa: B027
        """Do any work that need not wait for these shards, which other threads are reading."""

    @abstractmethod
    def _train(
        self, fresh: int, span: int, steps: float, pacing: Pacing, deadline: float
    ) -> Trained:
        """Learn from the newest `span` positions, of which `fresh` are new."""

    @abstractmethod
    def _learn_from(self, origin: NetFile | None, steps: float, seconds: float) -> None:
        """Learn the window, and the origin's nets where they can teach."""
