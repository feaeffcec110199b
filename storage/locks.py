"""Keep two processes from the same work in one folder: a lock on a disk, and a lease on S3."""

import contextlib
import logging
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
from pocketzero.storage.folder import Bucket, Folder

LEASE = 15.0  # Seconds after which a lease that was not renewed is free.
RENEWAL = 2.0  # Seconds between two renewals of a lease.
SETTLING = 1.0  # Seconds to wait for a rival's claim to arrive, since S3 cannot compare and swap.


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
    """A lock on S3: one object, which its holder keeps rewriting.

    Other processes watch the object for changes, so their clocks need not agree. While the lease is
    held, the bucket changes nothing unless the lease was renewed a moment ago.
    """

    def __init__(self, bucket: Bucket, name: str, holder: str | None = None) -> None:
        self._bucket, self._name = bucket, name
        self._holder = holder or uuid.uuid4().hex
        self._direct = replace(bucket, patience=0, guards=[])
        self._renewed = 0.0
        self._turn = threading.Lock()
        self._stop = threading.Event()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the holder's name, so that a child process guards changes for the same holder."""
        return Lease, (self._direct, self._name, self._holder)

    def __enter__(self) -> None:
        seen = self._read(self._bucket)
        deadline = time.monotonic() + LEASE
        while seen and time.monotonic() < deadline:
            time.sleep(0.5)
            latest = self._read(self._bucket)
            if latest and latest != seen:
                raise Busy(self._bucket.path)
            seen = latest
        self._write()
        time.sleep(SETTLING)
        self._renew()
        self._bucket.guards.append(self._require)
        threading.Thread(target=self._keep, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._bucket.guards.remove(self._require)
        with contextlib.suppress(OSError), self._turn:  # If this fails, the lease expires.
            if self._read(self._direct).startswith(self._holder):
                self._direct.delete(self._name)

    def _keep(self) -> None:
        while not self._stop.wait(RENEWAL):
            with contextlib.suppress(OSError, Busy):  # The next change reports these.
                self._renew()

    def _require(self) -> None:
        if time.monotonic() > self._renewed + LEASE / 2:
            self._renew()

    def _renew(self) -> None:
        with self._turn:
            if self._stop.is_set() or not self._read(self._direct).startswith(self._holder):
                self._renewed = 0
                raise Busy(self._bucket.path)
            self._write()

    def _write(self) -> None:
        now = time.monotonic()
        self._direct.write(self._name, f"{self._holder} {now}".encode())
        self._renewed = now

    def _read(self, bucket: Bucket) -> str:
        try:
            return bucket.read(self._name).decode()
        except FileNotFoundError:
            return ""
