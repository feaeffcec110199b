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
    """It skips a damaged shard, and says why in `complaints`."""

    def __init__(self, game: Game, megabytes: float, td_lambda: float) -> None:
        self._rules, self._td_lambda = load_rules(game), td_lambda
        self.window = Window(self._rules.state_size, megabytes)
        self.complaints: list[str] = []
        self._sources: deque[tuple[int, int]] = deque()  # Each shard's number and its positions.
        self._sourced = 0
        self._games: list[NDArray[np.int64]] = []  # The hashes of each new shard's games.

    def recall(self, shards: Iterable[Shard], at_most: float = math.inf) -> bool:
        """Add old shards, given the newest first, as far as needed. Returns whether that is all."""
        wanted = min(at_most, self.window.capacity)
        for shard in shards if len(self.window) < wanted else ():
            if read := self._read(shard):
                self.window.add_older(*read[1:])
                self._sources.appendleft((shard.number, len(read[1])))
                self._sourced += len(read[1])
            if len(self.window) >= wanted:
                break
        return len(self.window) >= wanted

    def take_in(self, shards: Iterable[Shard]) -> tuple[int, int]:
        """Add new shards. Return their positions and their games."""
        before, games = self._sourced, 0
        for shard in shards:
            if read := self._read(shard):
                self.window.add(*read[1:])
                self._sources.append((shard.number, len(read[1])))
                self._sourced += len(read[1])
                self._games.append(game_hashes(read[0]))
                games += len(self._games[-1])
        return self._sourced - before, games

    def duplicate_share(self) -> float:
        """Return the share of the games since `forget_games` that repeat another."""
        hashes = np.sort(np.concatenate([np.empty(0, np.int64), *self._games]))
        return int((hashes[1:] == hashes[:-1]).sum()) / max(1, len(hashes))

    def forget_games(self) -> None:
        self._games = []

    def oldest_within(self, span: int) -> int:
        """The first shard with any of the newest `span` positions. Older ones are done with."""
        while len(self._sources) > 1 and self._sourced - self._sources[0][1] >= span:
            self._sourced -= self._sources.popleft()[1]
        return self._sources[0][0]

    def _read(self, shard: Shard) -> tuple[pa.Table, States, NDArray[np.float32]] | None:
        game = self._rules.game
        try:
            games, stored = decode_shard(shard)
        except Damaged as error:
            self.complaints.append(f"{error} It is skipped.")
            return None
        present = Fingerprint(game.name, rules_fingerprint(game, stored.setups))
        present.require(stored, "game", shard.source)
        return games, *examples(self._rules, games, self._td_lambda)
