"""A run's shards, by number. Some threads publish them while another hands them to the learner."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.shards import Shard, count_positions

HELD_BYTES = 2**28  # New shards stay in memory up to this size, to save reading them back.
READ_AT_ONCE = 16  # Shards, since each read waits for the store.


class ShardStore:
    def __init__(self, folder: Folder, first_new: int = 0) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        stored = folder.sizes("shards").items()
        self._sizes = {run.shard_number(name): size for name, size in stored if run.is_shard(name)}
        self._held: dict[int, bytes] = {}
        # Every shard with a lower number is stored, or never will be.
        self.end = max([first_new, *(number + 1 for number in self._sizes)])
        self._next = self.end
        self._writing: set[int] = set()
        self.played = 0  # The positions of the shards that this store has published.

    def __contains__(self, number: int) -> bool:
        return number in self._sizes

    def publish(self, data: bytes, number: int | None = None) -> None:
        """Store a shard under `number`, or else under the next number.

        Several threads may do so at once. `end` passes a shard only when the ones before it are
        stored too, so that the learner misses none.
        """
        with self._lock:
            number = self._next if number is None else number
            self._next = max(self._next, number + 1)
            self._writing.add(number)
        self._folder.write(run.shard_name(number), data)
        positions = count_positions(data)
        with self._lock:
            self._sizes[number] = len(data)
            self.played += positions
            if len(self._held) * len(data) < HELD_BYTES:
                self._held[number] = data
            self._writing.remove(number)
            self.end = max(self.end, min(self._writing, default=self._next))

    def read(self, number: int) -> Shard:
        """Return a shard. Its data is empty if its file has vanished."""
        name = run.shard_name(number)
        try:
            data = self._held.pop(number, None) or self._folder.read(name)
        except FileNotFoundError:
            data = b""
        return Shard(number, self._folder.at(name), data)

    def since(self, first: int, most: int) -> list[int]:
        """Return the numbers of up to `most` stored shards, from `first` on."""
        return [number for number in range(first, self.end) if number in self][:most]

    def before(self, end: int) -> Iterator[Shard]:
        """Iterate over the shards with numbers below `end`, the newest first."""
        with self._lock:
            numbers = sorted((number for number in self._sizes if number < end), reverse=True)
        for start in range(0, len(numbers), READ_AT_ONCE):
            readers = ThreadPoolExecutor(READ_AT_ONCE)
            shards = readers.map(self.read, numbers[start : start + READ_AT_ONCE])
            readers.shutdown(wait=False)  # Ctrl-C must not wait for a store that is down.
            yield from shards

    def positions_before(self, end: int) -> int:
        return sum(count_positions(shard.data) for shard in self.before(end))

    def prune(self, end: int, room: float) -> None:
        """Delete the oldest shards below `end`, until the store takes at most `room` bytes."""
        with self._lock:
            sizes = sorted(self._sizes.items())
        excess = sum(size for _, size in sizes) - room
        oldest = []
        for number, size in sizes:
            if excess <= 0 or number >= end:
                break
            oldest.append(number)
            excess -= size
        self._folder.delete(*map(run.shard_name, oldest))
        with self._lock:
            for number in oldest:
                del self._sizes[number]
