"""A folder in which each file appears whole or not at all: on this machine, or in an S3 bucket."""

import contextlib
import itertools
import json
import logging
import os
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from pyarrow import fs

from pocketzero.errors import UserError
from pocketzero.paths import user_path

S3 = "s3://"
PATIENCE = 1800.0  # Seconds for which to keep retrying an unreachable S3 store.
PARTIAL = ".partial"  # The suffix of a file that is still being written.
STALE = 60.0  # Seconds after which a partial file counts as abandoned.

T = TypeVar("T")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Folder:
    system: fs.FileSystem
    path: str

    @staticmethod
    def local(path: str | Path) -> "Folder":
        return Folder(fs.LocalFileSystem(), str(user_path(path).absolute()))

    @staticmethod
    def open(address: str) -> "Folder":
        if address.startswith(S3):
            return Bucket.connect(address)
        if "://" in address:
            raise UserError(f"A folder is a local path or an {S3} address, not '{address}'.")
        return Folder.local(address)

    def at(self, name: str) -> str:
        """Return the full path or address of a file in this folder."""
        return f"{self.path}/{name}"

    def has(self, name: str) -> bool:
        return bool(self._do(self.system.get_file_info, name).type != fs.FileType.NotFound)

    def size(self, name: str) -> int:
        return int(self._do(self.system.get_file_info, name).size or 0)

    def sizes(self, subfolder: str = "") -> dict[str, int]:
        """Return the size of each entry of a subfolder, by its path within this folder.

        The paths are sorted, and hidden files are left out.
        """
        found = self._do(
            lambda key: self.system.get_file_info(fs.FileSelector(key, allow_not_found=True)),
            subfolder,
        )
        shown = (info for info in found if not info.base_name.startswith("."))
        return dict(
            sorted((str(PurePosixPath(subfolder, i.base_name)), i.size or 0) for i in shown)
        )

    def names(self, subfolder: str = "") -> list[str]:
        return list(self.sizes(subfolder))

    def read(self, name: str) -> bytes:
        def read(key: str) -> bytes:
            with self.system.open_input_file(key) as file:
                return bytes(file.read())

        return self._do(read, name)

    def write(self, name: str, data: bytes) -> None:
        """Write a file atomically, and create the folders above it."""
        target = Path(self.at(name))
        partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(target)) from error
        finally:
            partial.unlink(missing_ok=True)

    def write_keeping(self, name: str, data: bytes, is_ours: Callable[[bytes], bool]) -> None:
        """Write a file, and first save its old contents as a `.kept-N` copy unless `is_ours`."""
        old = self.read(name) if self.has(name) else b""
        if old and old != data and not is_ours(old):
            path = PurePosixPath(name)
            names = (str(path.with_stem(f"{path.stem}.kept-{n}")) for n in itertools.count(1))
            kept = next(free for free in names if not self.has(free) or self.read(free) == old)
            self.write(kept, old)
            logger.warning(f"What {self.at(name)} held before is kept in {self.at(kept)}.")
        self.write(name, data)

    def is_among(self, names: Sequence[str]) -> Callable[[bytes], bool]:
        """Return a function that tests whether some bytes equal one of the named files."""
        return lambda data: any(self.size(n) == len(data) and self.read(n) == data for n in names)

    def delete(self, name: str) -> None:
        Path(self.at(name)).unlink(missing_ok=True)

    def sweep_up(self) -> None:
        """Delete the stale partial files that killed writers left."""
        for partial in Path(self.path).rglob(f".{'[0-9a-f]' * 32}{PARTIAL}"):
            with contextlib.suppress(FileNotFoundError):
                if partial.stat().st_mtime < time.time() - STALE:
                    partial.unlink()

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except ValueError as error:
            raise UserError(f"{self.at(name)} is damaged: {error}.") from error

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")

    def _do(self, action: Callable[[str], T], name: str) -> T:
        return action(self.at(name))


@dataclass(frozen=True)
class Bucket(Folder):
    """A folder on S3. It retries an unreachable store for `patience` seconds.

    Each attempt to write or delete first calls the `guards`, which raise to forbid it.
    """

    patience: float = PATIENCE
    guards: list[Callable[[], None]] = field(default_factory=list, compare=False)

    @staticmethod
    def connect(address: str) -> "Bucket":
        """Open an s3:// address, or raise UserError.

        The usual AWS variables give the credentials, the region and any other endpoint.
        """
        bucket = address.removeprefix(S3).partition("/")[0]
        if "@" in bucket:
            raise UserError("Give S3 credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        endpoint = os.environ.get("AWS_ENDPOINT_URL")
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
        try:
            system = fs.S3FileSystem(
                endpoint_override=endpoint,
                region=region or ("us-east-1" if endpoint else fs.resolve_s3_region(bucket)),
                connect_timeout=3,
                request_timeout=5,
                retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=1),
            )
            found = system.get_file_info(bucket).type
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot open {address}: {error}") from error
        if found == fs.FileType.NotFound:
            raise UserError(f"There is no bucket '{bucket}'. Create it first.")
        return Bucket(system, address.rstrip("/"))

    def write(self, name: str, data: bytes) -> None:
        def write(key: str) -> None:  # An object shows only once it is closed.
            with self.system.open_output_stream(key, compression=None) as stream:
                stream.write(data)

        def uninterrupted(key: str) -> None:
            # Ctrl-C would close the stream and publish an empty object, so write on a thread.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(write, key).result()

        self._do(uninterrupted, name, changes=True)

    def delete(self, name: str) -> None:
        if self.has(name):
            self._do(self.system.delete_file, name, changes=True)

    def sweep_up(self) -> None:
        """Do nothing: an object that was never closed leaves no partial file."""

    def _do(self, action: Callable[[str], T], name: str, changes: bool = False) -> T:
        deadline = time.monotonic() + self.patience
        warned = False
        while True:
            try:
                if changes:
                    for guard in list(self.guards):
                        guard()
                return action(self.at(name).removeprefix(S3).rstrip("/"))
            except OSError as error:
                refused = isinstance(error, FileNotFoundError) or "ACCESS_DENIED" in str(error)
                if refused or time.monotonic() >= deadline:
                    raise
                if not warned:
                    logger.warning(f"Waiting for the store of {self.path}. {error}")
                warned = True
            time.sleep(1)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the guards too, so that a child process works under this process's leases."""
        return Bucket, (self.system, self.path, self.patience, self.guards)
