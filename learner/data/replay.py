"""Read a run's shards into a replay window."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pocketzero.engine.definition.game import Game
from pocketzero.engine.nets.fingerprint import rules_fingerprint
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import States
from pocketzero.learner.data.targets import examples, game_hashes
from pocketzero.learner.data.window import Window
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.shards import Damaged, Shard, decode_shard


class _Read(NamedTuple):
    """What the window takes from one shard."""

    number: int
    states: States
    targets: NDArray[np.float32]
    games: NDArray[np.int64]  # Each one's hash.


class Replay:
    """A replay window filled from shards. A damaged shard is skipped, and noted in `complaints`."""

    def __init__(self, game: Game, megabytes: float, td_lambda: float, threads: int = 1) -> None:
        """Start with an empty window. `threads` shards are read at a time."""
        self._rules = load_rules(game)
        self._threads = threads
        self._map = ThreadPoolExecutor(threads).map if threads > 1 else map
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
        for some in batched(shards, self._threads):
            for read in filter(None, self._map(self._read, some)):
                self.window.add_older(read.states, read.targets)
                self._sources.appendleft((read.number, len(read.states)))
                self._sourced += len(read.states)
                if len(self.window) >= wanted:
                    return True
        return False

    def take_in(
        self, shards: Iterable[Shard], meanwhile: Callable[[], object] = lambda: None
    ) -> tuple[int, int]:
        """Add new shards. Return how many positions and how many games they held.

        `meanwhile` is called while threads read them, and before the window changes.
        """
        before = self._sourced
        games = 0
        reading = self._map(self._read, shards)
        meanwhile()
        for read in filter(None, reading):
            self.window.add(read.states, read.targets)
            self._sources.append((read.number, len(read.states)))
            self._sourced += len(read.states)
            self._games.append(read.games)
            games += len(read.games)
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

    def _read(self, shard: Shard) -> _Read | None:
        """Return a shard's contents, or None if it is damaged."""
        game = self._rules.game
        try:
            games, stored = decode_shard(shard)
        except Damaged as error:
            self.complaints.append(f"{error} It is skipped.")
            return None
        present = Fingerprint(game.name, rules_fingerprint(game, stored.setups))
        present.require(stored, "game", shard.source)
        states, targets = examples(self._rules, games, self._td_lambda)
        return _Read(shard.number, states, targets, game_hashes(games))
