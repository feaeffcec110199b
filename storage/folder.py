"""A folder in which each file appears whole or not at all: on this machine, or in an S3 bucket."""

import contextlib
import itertools
import json
import logging
import os
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pocketzero.errors import UserError
from pocketzero.paths import user_path

S3 = "s3://"
PARTIAL = ".partial"  # The suffix of a file that is still being written.
STALE = 60.0  # Seconds after which a partial file counts as abandoned.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Folder(ABC):
    path: str

    @staticmethod
    def local(path: str | Path) -> "Folder":
        return LocalFolder(str(user_path(path).absolute()))

    @staticmethod
    def open(address: str) -> "Folder":
        if address.startswith(S3):
            from pocketzero.storage.bucket import Bucket

            return Bucket.connect(address)
        if "://" in address:
            raise UserError(f"A folder is a local path or an {S3} address, not '{address}'.")
        return Folder.local(address)

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def size(self, name: str) -> int:
        """Return a file's size in bytes, or 0 if there is no such file."""

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Return a file's contents, or raise FileNotFoundError."""

    @abstractmethod
    def write(self, name: str, data: bytes) -> None:
        """Write a file atomically, and create the folders above it."""

    @abstractmethod
    def delete(self, *names: str) -> None:
        """Delete those of these files that exist."""

    @abstractmethod
    def sweep_up(self) -> None:
        """Delete what killed writers have left."""

    @abstractmethod
    def _entries(self, subfolder: str) -> dict[str, int]:
        """Return the size of each file and folder directly in a subfolder, by its last name."""

    def at(self, name: str) -> str:
        """Return the full path or address of a file in this folder."""
        return f"{self.path}/{name}"

    def sizes(self, subfolder: str = "") -> dict[str, int]:
        """Return the size of each entry of a subfolder, by its path within this folder.

        The paths are sorted, and hidden files are left out.
        """
        return {
            str(PurePosixPath(subfolder, name)): size
            for name, size in sorted(self._entries(subfolder).items())
            if not name.startswith(".")
        }

    def names(self, subfolder: str = "") -> list[str]:
        return list(self.sizes(subfolder))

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

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except ValueError as error:
            raise UserError(f"{self.at(name)} is damaged: {error}.") from error

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")


class LocalFolder(Folder):
    """A folder on this machine. A file is written under a temporary name, and then renamed."""

    def has(self, name: str) -> bool:
        return Path(self.at(name)).exists()

    def size(self, name: str) -> int:
        return _file_size(Path(self.at(name)))

    def read(self, name: str) -> bytes:
        return Path(self.at(name)).read_bytes()

    def write(self, name: str, data: bytes) -> None:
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

    def delete(self, *names: str) -> None:
        for name in names:
            Path(self.at(name)).unlink(missing_ok=True)

    def sweep_up(self) -> None:
        for partial in Path(self.path).rglob(f".{'[0-9a-f]' * 32}{PARTIAL}"):
            with contextlib.suppress(FileNotFoundError):
                if partial.stat().st_mtime < time.time() - STALE:
                    partial.unlink()

    def _entries(self, subfolder: str) -> dict[str, int]:
        try:
            return {path.name: _file_size(path) for path in Path(self.at(subfolder)).iterdir()}
        except FileNotFoundError:
            return {}


def _file_size(path: Path) -> int:
    """Return 0 for anything but a file, since another process may just have deleted that."""
    with contextlib.suppress(FileNotFoundError):
        if path.is_file():
            return path.stat().st_size
    return 0
