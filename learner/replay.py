"""Read a run's shards into a replay window."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.fingerprint import rules_fingerprint
from pocketzero.engine.game import Game
from pocketzero.engine.rules import States, load_rules
from pocketzero.learner.targets import examples, game_keys
from pocketzero.learner.window import Window
from pocketzero.storage.folder import Folder
from pocketzero.storage.header import Behaviour
from pocketzero.storage.shards import read_shard


class Replay:
    def __init__(self, game: Game, folder: Folder, megabytes: float, horizon: float) -> None:
        self._rules, self._folder, self._horizon = load_rules(game), folder, horizon
        self.window = Window(self._rules.state_size, megabytes)

    def recall(self, shards: Sequence[str], at_most: float = math.inf) -> None:
        """Fill the window from old shards, and read no more of them than it holds."""
        for name in reversed(shards):
            if len(self.window) >= min(at_most, self.window.capacity):
                return
            self.window.add_older(*self._read(name)[1:])

    def count(self, shards: Sequence[str]) -> int:
        """About how many positions the shards hold, going by their sizes and the newest."""
        if not shards:
            return 0
        sizes = [self._folder.size(name) for name in shards]
        return len(self._read(shards[-1])[1]) * sum(sizes) // sizes[-1]

    def take_in(self, shards: Sequence[str]) -> tuple[int, int, float]:
        """Add new shards. Returns their positions, their games and the share of duplicates."""
        positions, keys = 0, []
        for name in shards:
            games, states, targets = self._read(name)
            self.window.add(states, targets)
            positions += len(states)
            keys += game_keys(games).chunks
        played = pa.chunked_array(keys)
        return positions, len(played), 1 - len(played.unique()) / len(played)

    def _read(self, name: str) -> tuple[pa.Table, States, NDArray[np.float32]]:
        game, (games, stored) = self._rules.game, read_shard(self._folder, name)
        present = Behaviour(game.name, rules_fingerprint(game, stored.setups))
        present.require(stored, "game", self._folder.at(name))
        return games, *examples(self._rules, games, self._horizon)
