"""One actor a core, for self-play and matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pocketzero.actors.cluster import Actor, fetch
from pocketzero.arena.match import Match, on_threads
from pocketzero.arena.openings import Opening
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.results import Pair
from pocketzero.engine.player import UNLIMITED
from pocketzero.engine.records import SelfPlayStyle
from pocketzero.storage.folder import Folder
from pocketzero.storage.shards import write_shard


@dataclass(frozen=True)
class ShardJob:
    player: NetPlayer
    style: SelfPlayStyle
    folder: Folder
    name: str
    seed: int
    positions: int = UNLIMITED
    seconds: float = math.inf


class Worker(Actor):
    def play_shard(self, job: ShardJob) -> None:
        player = job.player
        games = player.self_play(job.style, job.seed, job.positions, job.seconds)
        write_shard(job.folder, job.name, games, player.net.game, player.net.id)

    def play_pairs(self, match: Match, openings: Sequence[Opening], seconds: float) -> list[Pair]:
        return on_threads(1)(match, openings, seconds)


class Workers:
    def __init__(self, count: int) -> None:
        self._actors = [Worker.start(num_cpus=1) for _ in range(count)]

    def __len__(self) -> int:
        return len(self._actors)

    def start_shards(self, jobs: Sequence[ShardJob]) -> list[Any]:
        """Deal the jobs out in turn. `fetch` waits for what this returns."""
        return [
            self._actors[index % len(self)].play_shard.remote(job) for index, job in enumerate(jobs)
        ]

    def play_pairs(self, match: Match, openings: Sequence[Opening], seconds: float) -> list[Pair]:
        """A match's runner. The pairs come back in order, whatever the number of workers."""
        size = math.ceil(len(openings) / len(self))
        shares = [openings[start : start + size] for start in range(0, len(openings), size)]
        calls = [
            actor.play_pairs.remote(match, share, seconds)
            for actor, share in zip(self._actors, shares, strict=False)
        ]
        return [pair for pairs in fetch(calls) for pair in pairs]
