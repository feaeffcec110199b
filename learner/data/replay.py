"""Read a run's shards into a replay window."""

import math
from collections import deque
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.nets.fingerprint import rules_fingerprint
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import States
from pocketzero.learner.data.targets import examples, game_hashes
from pocketzero.learner.data.window import Window
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.shards import Damaged, Shard, decode_shard


class Replay:
    """A replay window filled from shards. A damaged shard is skipped, and noted in `complaints`."""

    def __init__(self, game: Game, megabytes: float, td_lambda: float) -> None:
        self._rules = load_rules(game)
        self._td_lambda = td_lambda
        self.window = Window(self._rules.state_size, megabytes)
        self.complaints: list[str] = []
        self._sources: deque[tuple[int, int]] = deque()  # Each shard's number and its positions.
        self._sourced = 0  # The positions of all of `_sources`.
        self._games: list[NDArray[np.int64]] = []  # The hashes of each new shard's games.

    def recall(self, shards: Iterable[Shard], at_most: float = math.inf) -> bool:
        """Add old shards, given newest first, until the window is full or has `at_most` positions.

        Return whether it got that far.
        """
        wanted = min(at_most, self.window.capacity)
        if len(self.window) >= wanted:
            return True
        for shard in shards:
            if read := self._read(shard):
                _, states, targets = read
                self.window.add_older(states, targets)
                self._sources.appendleft((shard.number, len(states)))
                self._sourced += len(states)
            if len(self.window) >= wanted:
                break
        return len(self.window) >= wanted

    def take_in(self, shards: Iterable[Shard]) -> tuple[int, int]:
        """Add new shards. Return how many positions and how many games they held."""
        before = self._sourced
        games = 0
        for shard in shards:
            if read := self._read(shard):
                table, states, targets = read
                self.window.add(states, targets)
                self._sources.append((shard.number, len(states)))
                self._sourced += len(states)
                self._games.append(game_hashes(table))
                games += len(self._games[-1])
        return self._sourced - before, games

    def duplicate_share(self) -> float:
        """Return the share of the games since `forget_games` that repeat another."""
        hashes = np.sort(np.concatenate([np.empty(0, np.int64), *self._games]))
        return int((hashes[1:] == hashes[:-1]).sum()) / max(1, len(hashes))

    def forget_games(self) -> None:
        self._games = []

    def oldest_within(self, span: int) -> int:
        """Return the number of the oldest shard with any of the newest `span` positions.

        Older shards are no longer needed, and are forgotten.
        """
        while len(self._sources) > 1 and self._sourced - self._sources[0][1] >= span:
            self._sourced -= self._sources.popleft()[1]
        return self._sources[0][0]

    def _read(self, shard: Shard) -> tuple[pa.Table, States, NDArray[np.float32]] | None:
        """Return a shard's games, positions and targets, or None if it is damaged."""
        game = self._rules.game
        try:
            games, stored = decode_shard(shard)
        except Damaged as error:
            self.complaints.append(f"{error} It is skipped.")
            return None
        present = Fingerprint(game.name, rules_fingerprint(game, stored.setups))
        present.require(stored, "game", shard.source)
        states, targets = examples(self._rules, games, self._td_lambda)
        return games, states, targets
