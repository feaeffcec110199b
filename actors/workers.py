"""A pool of workers that follows the cluster's size, and that one thread keeps busy.

Each worker has one job at a time, which bounds the work in flight. Jobs that somebody waits for
go first, and otherwise the workers play what the feed gives them.
"""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, cast

from pocketzero.actors.cluster import Died, own_errors, resources
from pocketzero.actors.remote import Remote, shared
from pocketzero.actors.worker import SLOWER, Done, ShardJob, Worker
from pocketzero.arena.book.chances import Leaf
from pocketzero.arena.book.search import Request
from pocketzero.arena.match import Match, Watcher
from pocketzero.arena.openings import Opening
from pocketzero.arena.players import NetPlayer, SearchPlayer
from pocketzero.arena.results import Pair
from pocketzero.awake import awake
from pocketzero.engine.native.sources import engine_sources
from pocketzero.errors import UserError
from pocketzero.storage.books import BookSearch

TICK = 0.05  # Seconds between two looks at a feed that had nothing.
RECOUNT = 1.0  # Seconds between two looks at the cluster's size.
ATTEMPTS = 6  # Workers that may die on one job before the job is blamed.
MOST_RESERVED = 8  # The most workers that are kept free for a match.
DELIVERERS = 64  # Threads that deliver shards. A write to S3 takes a tenth of a second or more.
UNDELIVERED = 4  # Shards per worker that may wait for delivery. Beyond that, the workers wait.
SEARCH_JOBS = 16  # For each worker, in a batch of a book's searches.
PATIENCE = 20.0  # Seconds beyond its time, after which a job counts as hung.
FIRST_JOB_PATIENCE = 180.0  # A new worker may have to compile the engine.

Feed = Callable[[], tuple[NetPlayer, ShardJob] | None]
Handle = Remote[Worker]


@dataclass
class _Task:
    start: Callable[[Handle, bool], Future[Done[Any]]]  # The flag says that it is tried again.
    deliver: Callable[[Any], None]
    about: str
    seconds: float  # The job's time limit.
    fed: bool = False  # The job came from the feed.
    deaths: int = 0
    due: float = math.inf  # On the awake clock, while it runs.


class Workers:
    """A pool of at most `most` workers. With None, there is one for each core of the cluster."""

    def __init__(
        self, most: int | None, say: Callable[[str], None], kind: type[Worker] = Worker
    ) -> None:
        self._most, self._say, self._kind = most, say, kind
        # Other threads only add to these queues.
        self._events: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._waiting: deque[_Task] = deque()
        self._starting: set[Handle] = set()
        self._idle: list[Handle] = []
        self._running: dict[Handle, _Task] = {}
        self._feed: tuple[Feed, Callable[[bytes], None]] | None = None
        self._deliverers = ThreadPoolExecutor(DELIVERERS)
        self._deliveries: set[Future[None]] = set()
        self._shared: dict[type, tuple[object, Any]] = {}
        self._reserved = 0
        self._stopping = False
        self._error: BaseException | None = None
        self.feeding = 0  # Jobs from the feed that are not yet delivered.
        self.busy_seconds = self.present_seconds = 0.0  # Summed over the workers.
        self.job_seconds = self.job_cpu_seconds = 0.0  # Summed over the finished jobs.
        self._experienced: set[Handle] = set()  # The workers that have finished a job.
        self._patience = PATIENCE

    def __enter__(self) -> Workers:
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping = True
        self._error = self._error or InterruptedError()
        self._thread.join(2)
        for actor in [*self._starting, *self._idle, *self._running]:
            actor.kill()
        wait(self._deliveries.copy(), timeout=1)
        self._deliverers.shutdown(wait=False, cancel_futures=True)

    def __len__(self) -> int:
        return len(self._idle) + len(self._running)

    def feed(self, jobs: Feed, deliver: Callable[[bytes], None]) -> None:
        """Have free workers play what `jobs` returns, and pass the shards to `deliver`.

        `jobs` is called on the pool's thread, and `deliver` on several others at once.
        """
        self._feed = jobs, deliver

    def check(self) -> None:
        """Raise the error that stopped the pool, if there is one."""
        if self._error:
            raise self._error

    def result[T](
        self,
        future: Future[T],
        seconds: float = math.inf,
        meanwhile: Callable[[], None] = lambda: None,
    ) -> T:
        """Wait for an answer, calling `meanwhile` repeatedly. Raise Died after `seconds`."""
        due = awake() + seconds
        while not wait([future], TICK).done:
            self.check()
            meanwhile()
            if awake() > due:
                raise Died(f"It gave no answer within {seconds:.0f} seconds.")
        with own_errors():
            return future.result()

    def start_shard(self, player: NetPlayer, job: ShardJob) -> Future[bytes]:
        future: Future[bytes] = Future()
        self._submit(self._shard_task(player, job, future.set_result))
        return future

    def play_pairs(
        self,
        match: Match,
        openings: Sequence[Opening],
        seconds: float,
        jobs: int = 0,
        watch: Watcher = lambda _: None,
    ) -> list[Pair]:
        """Play a match's openings as its `Runner`, split into `jobs` jobs or one per worker.

        The pairs come back in order, whatever the number of workers.
        """
        size = math.ceil(len(openings) / (jobs or self._reserved or len(self) or 1))
        futures = [
            self._start_pairs(match, openings[start : start + size], seconds)
            for start in range(0, len(openings), size)
        ]
        pairs = []
        for pair in chain.from_iterable(map(self.result, futures)):
            watch(pair)
            pairs.append(pair)
        return pairs

    def search_positions(
        self, player: SearchPlayer, requests: Sequence[Request], evals: int, seconds_each: float
    ) -> list[BookSearch]:
        """Search positions for a book, in several jobs for each worker, since searches vary."""
        size = math.ceil(len(requests) / (SEARCH_JOBS * max(1, len(self))))
        futures = [
            self._start_searches(player, requests[start : start + size], evals, seconds_each)
            for start in range(0, len(requests), size)
        ]
        return list(chain.from_iterable(map(self.result, futures)))

    def start_sketch(
        self, player: SearchPlayer, positions: int, evals: int, seconds: float
    ) -> Future[list[Leaf]]:
        stored = self._share(player)
        return self._start(
            lambda worker: worker.call(Worker.sketch_book, stored, positions, evals, seconds),
            about=f"a small book by {player.label}",
            seconds=seconds,
        )

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep some workers from the feed, so that a match's rounds need not wait for shards."""
        self._reserved = min(math.ceil(max(1, len(self)) / 4), MOST_RESERVED) if self._feed else 0
        try:
            while self._reserved and not self._idle:
                self.check()
                time.sleep(TICK / 5)
            yield
        finally:
            self._reserved = 0

    def _shard_task(
        self, player: NetPlayer, job: ShardJob, deliver: Callable[[bytes], None]
    ) -> _Task:
        stored = self._share(player)
        return _Task(
            lambda worker, again: worker.call(Worker.play_shard, stored, job, again),
            deliver,
            about=f"seed {job.seed}",
            seconds=job.seconds,
        )

    def _start_pairs(
        self, match: Match, openings: Sequence[Opening], seconds: float
    ) -> Future[list[Pair]]:
        stored = self._share(match)
        return self._start(
            lambda worker: worker.call(Worker.play_pairs, stored, openings, seconds),
            about=f"{match.a.label} against {match.b.label}, from {openings[0]} on",
            seconds=seconds,
        )

    def _start_searches(
        self, player: SearchPlayer, requests: Sequence[Request], evals: int, seconds_each: float
    ) -> Future[list[BookSearch]]:
        stored = self._share(player)
        return self._start(
            lambda worker: worker.call(Worker.search_positions, stored, requests, evals),
            about=f"the book's searches from {requests[0]} on",
            seconds=seconds_each * len(requests),
        )

    def _start[T](
        self, call: Callable[[Handle], Future[Done[T]]], about: str, seconds: float
    ) -> Future[T]:
        future: Future[T] = Future()
        self._submit(_Task(lambda worker, _: call(worker), future.set_result, about, seconds))
        return future

    def _submit(self, task: _Task) -> None:
        self._waiting.append(task)
        self._events.put(lambda: None)  # This wakes the pool's thread.

    def _share[T](self, value: T) -> T:
        """Return one Ray reference for all jobs with this value, so weights reach a node once."""
        self.check()  # After Ray's end, `put` would start another.
        known = self._shared.get(type(value))
        if not known or known[0] is not value:
            known = (value, shared(value))
            self._shared[type(value)] = known
        return cast(T, known[1])

    def _serve(self) -> None:
        """Run the pool's thread: keep its size, assign jobs and handle answers."""
        counted = -math.inf
        last = awake()
        try:
            while not self._stopping:
                if last > counted + RECOUNT:
                    self._replace_the_hung()
                    self._grow()
                    counted = last
                self._assign()
                busy, present = len(self._running), len(self)
                try:
                    event = self._events.get(timeout=TICK)
                except queue.Empty:
                    event = None
                elapsed = awake() - last
                last = awake()
                self.busy_seconds += busy * elapsed
                self.present_seconds += present * elapsed
                if event:
                    event()
        except BaseException as error:  # Whoever waits for the pool raises it.
            self._error = error

    def _grow(self) -> None:
        wanted = min(self._most or math.inf, resources("CPU"))
        while len(self) + len(self._starting) < wanted:
            self._call_up(Remote(self._kind, num_cpus=1))

    def _call_up(self, actor: Handle) -> None:
        self._starting.add(actor)
        self._then(actor.call(Worker.require_engine, engine_sources()), partial(self._greet, actor))

    def _assign(self) -> None:
        while self._idle and (task := self._next_task()):
            actor = self._idle.pop()
            self._running[actor] = task
            patience = self._patience + (0 if actor in self._experienced else FIRST_JOB_PATIENCE)
            stretch = SLOWER + 1 if task.deaths else 2
            task.due = awake() + stretch * task.seconds + patience
            self._then(task.start(actor, task.deaths > 0), partial(self._finish, actor))

    def _next_task(self) -> _Task | None:
        if self._waiting:
            return self._waiting.popleft()
        playing = sum(1 for task in self._running.values() if task.fed) if self._reserved else 0
        if not self._feed or playing >= len(self) - self._reserved:
            return None
        if self.feeding >= (1 + UNDELIVERED) * len(self):
            return None
        if not (fed := self._feed[0]()):
            return None
        self.feeding += 1
        return replace(self._shard_task(*fed, deliver=self._feed[1]), fed=True)

    def _then(self, answer: Future[Any], handle: Callable[[Future[Any]], None]) -> None:
        """Have the pool's thread call `handle` once the answer has come."""
        answer.add_done_callback(lambda done: self._events.put(partial(handle, done)))

    def _greet(self, actor: Handle, done: Future[None]) -> None:
        """Make a new worker available if it has passed its version check."""
        self._starting.remove(actor)
        try:
            with own_errors():
                done.result()
        except Died as error:
            if "No module named" in str(error.__cause__):
                raise UserError("A node cannot import pocketzero. Install it on each.") from error
            actor.kill()
        else:
            self._idle.append(actor)

    def _finish(self, actor: Handle, answer: Future[Any]) -> None:
        if actor not in self._running:  # It was given up.
            return
        try:
            with own_errors():
                done = answer.result()
        except Died as error:
            self._replace(actor, "died", str(error))
            return
        task = self._running.pop(actor)
        self.job_seconds += done.seconds
        self.job_cpu_seconds += done.cpu_seconds
        self._experienced.add(actor)
        self._idle.append(actor)
        if task.fed:  # Other workers that have answered already get their next jobs first.
            self._events.put(partial(self._start_delivery, task, done.result))
        else:
            task.deliver(done.result)

    def _start_delivery(self, task: _Task, shard: bytes) -> None:
        delivery = self._deliverers.submit(task.deliver, shard)
        self._deliveries.add(delivery)
        self._then(delivery, self._note_delivery)

    def _note_delivery(self, delivery: Future[None]) -> None:
        self._deliveries.remove(delivery)
        delivery.result()  # Its error stops the pool.
        self.feeding -= 1

    def _replace_the_hung(self) -> None:
        hung = [actor for actor, task in self._running.items() if awake() > task.due]
        if hung:
            self._patience *= 2  # In case one game just takes that long.
        for actor in hung:
            self._replace(actor, "hangs", "It gave no answer in its time.")

    def _replace(self, actor: Handle, fate: str, cause: str) -> None:
        """End a worker, and queue its job for another."""
        task = self._running.pop(actor)
        self._experienced.discard(actor)
        actor.kill()
        task.deaths += 1
        if task.deaths == ATTEMPTS:
            raise UserError(f"{ATTEMPTS} workers died of {task.about}. {cause}")
        alone = "" if len(self) else " None is left, so the run waits for one."
        self._say(f"A worker {fate}, and another will take its job.{alone}")
        while self._idle:  # They may have gone with its node.
            self._call_up(self._idle.pop())
        self._waiting.append(task)
