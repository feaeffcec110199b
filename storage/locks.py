"""Keep two processes from the same work in one folder: a lock on a disk, and a lease on S3."""

import contextlib
import logging
import math
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pocketzero.awake import awake
from pocketzero.errors import UserError
from pocketzero.storage.bucket import Bucket, Version
from pocketzero.storage.folder import Folder

LEASE = 15.0  # Seconds after which a lease that was not renewed is free.
RENEWAL = 2.0  # Seconds between two renewals of a lease.


class Busy(UserError):
    def __init__(self, path: str) -> None:
        super().__init__(path)

    def __str__(self) -> str:
        return f"Another pocketzero is working in {self.args[0]}."


@contextlib.contextmanager
def locked(folder: Folder, name: str, patience: float = 0) -> Iterator[None]:
    """Hold the named lock of a folder. Raise Busy if another process keeps it for these seconds."""
    deadline, has_said_so = awake() + patience, False
    with contextlib.ExitStack() as stack:
        while True:
            try:
                held = Lease(folder, name) if isinstance(folder, Bucket) else _lock(folder, name)
                stack.enter_context(held)
                break
            except Busy as error:
                if awake() >= deadline:
                    raise
                if not has_said_so:
                    logging.getLogger(__name__).warning(f"{error} This one waits for it.")
                has_said_so = True
            time.sleep(0.5)
        yield


@contextlib.contextmanager
def _lock(folder: Folder, name: str) -> Iterator[None]:
    Path(folder.path).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.at(name)).acquire(timeout=0)
    except Timeout as error:
        raise Busy(folder.path) from error
    with lock:
        yield


class Lease:
    """A lock on S3: one object, which its holder keeps rewriting, and empties at the end.

    Each write is conditional on the version last read, so of several claims only one succeeds.
    Other processes watch the object for changes, so their clocks need not agree. While the lease is
    held, the bucket changes nothing unless the lease was renewed a moment ago.
    """

    def __init__(self, bucket: Bucket, name: str, holder: str | None = None) -> None:
        self._bucket, self._name = bucket, name
        self._holder = holder or uuid.uuid4().hex
        self._direct = replace(bucket, patience=0, guards=[])
        self._renewed = -math.inf
        self._turn = threading.Lock()
        self._stop = threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the holder's name, so that a child process guards changes for the same holder."""
        return Lease, (self._direct, self._name, self._holder)

    def __enter__(self) -> None:
        # If the claim's answer is lost, its retry fails although it has won. The renewal tells.
        self._bucket.swap(self._name, self._await_expiry(), self._claim())
        self._renew(self._bucket)
        self._bucket.guards.append(self._require)
        threading.Thread(target=self._keep, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._bucket.guards.remove(self._require)
        with contextlib.suppress(OSError, Busy), self._turn:  # If this fails, the lease expires.
            self._rewrite(self._direct, b"")

    def _await_expiry(self) -> Version:
        """Return the lease's version once it is free. Raise Busy if its holder renews it."""
        seen = self._bucket.version(self._name)
        deadline = time.monotonic() + LEASE
        while seen.data and time.monotonic() < deadline:
            time.sleep(0.5)
            latest = self._bucket.version(self._name)
            if latest.data and latest != seen:
                raise Busy(self._bucket.path)
            seen = latest
        return seen

    def _keep(self) -> None:
        while not self._stop.wait(RENEWAL):
            with contextlib.suppress(OSError, Busy), self._turn:  # The next change reports these.
                self._renew(self._direct)

    def _require(self) -> None:
        if self._is_fresh():
            return
        with self._turn:
            if not self._is_fresh():  # Another thread may have renewed it meanwhile.
                self._renew(self._direct)

    def _is_fresh(self) -> bool:
        return time.monotonic() < self._renewed + LEASE / 2

    def _renew(self, bucket: Bucket) -> None:
        if self._stop.is_set():
            raise Busy(bucket.path)
        began = time.monotonic()
        self._rewrite(bucket, self._claim())
        self._renewed = began

    def _rewrite(self, bucket: Bucket, data: bytes) -> None:
        """Replace the lease's contents. Raise Busy unless it is this holder's."""
        while True:  # The holder's other processes renew it too.
            seen = bucket.version(self._name)
            if not seen.data.startswith(self._holder.encode()):
                self._renewed = -math.inf
                raise Busy(bucket.path)
            if bucket.swap(self._name, seen, data):
                return

    def _claim(self) -> bytes:
        """Return contents that name the holder, and differ from all earlier ones."""
        return f"{self._holder} {uuid.uuid4().hex}".encode()
