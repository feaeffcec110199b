"""The folder of compiled code, and of slow results that depend on that code alone.

It keeps what was used most recently, up to a fixed size.
"""

import contextlib
import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from ctypes import CDLL
from pathlib import Path

from filelock import FileLock

from pocketzero.errors import UserError
from pocketzero.waits import waiting_for

MOST_BYTES = 256 * 2**20
IN_USE_SECONDS = 600.0  # A file used this recently is never deleted: a match may need it again.
ABANDONED_SECONDS = 3600.0  # A scratch folder this old belongs to no running build.
SCRATCH_PREFIX = ".pocketzero-build-"
ENTRY = re.compile(r".+-[0-9a-f]{20}\.(out|cpp|partial)")  # The folder may hold others' files too.


def cache_folder() -> Path:
    if chosen := os.environ.get("POCKETZERO_CACHE"):
        return Path(chosen).absolute()
    from platformdirs import user_cache_path  # The learner's benchmark runs without it.

    return user_cache_path("pocketzero")


def cached(name: str, key: str, activity: str, make: Callable[[Path], object]) -> Path:
    """Return the entry for `key`, and make it first if there is none.

    `make` writes the file that it is given, in an empty folder. `activity` describes that wait.
    """
    entry = cache_folder() / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.out"
    try:
        if entry.exists():
            mark_used(entry)
            return entry
        entry.parent.mkdir(parents=True, exist_ok=True)
        with waiting_for(activity), FileLock(entry.with_suffix(".lock")):
            if not entry.exists():
                _make_whole(entry, make)
        trim(entry.parent)
    except OSError as error:
        raise UserError(
            f"Cannot keep compiled code in {entry.parent}: {error.strerror}. "
            "Set POCKETZERO_CACHE to a folder that you can write to."
        ) from error
    return entry


def remembered(name: str, library: CDLL, question: str, answer: Callable[[], bytes]) -> bytes:
    """Return `answer()`, which must depend on a compiled library and the question alone."""
    key = f"{Path(library._name).name} {question}"
    entry = cached(name, key, f"studying {name}", lambda output: output.write_bytes(answer()))
    return entry.read_bytes()


def _make_whole(entry: Path, make: Callable[[Path], object]) -> None:
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=entry.parent) as scratch:
        output = Path(scratch, "output")
        try:
            make(output)
        except UserError:
            entry.with_suffix(".lock").unlink(missing_ok=True)
            raise
        output.replace(entry)


def mark_used(entry: Path) -> None:
    with contextlib.suppress(OSError):  # A read-only cache still serves what it has.
        os.utime(entry)


def trim(folder: Path) -> None:
    """Delete the least recently used entries beyond MOST_BYTES, and what killed builds left."""
    now = time.time()
    entries = []
    for path in folder.iterdir():
        with contextlib.suppress(OSError):  # Another process may be trimming too.
            facts = path.stat()
            if ENTRY.fullmatch(path.name):
                entries.append((now - facts.st_mtime, facts.st_size, path))
            elif path.name.startswith(SCRATCH_PREFIX) and now - facts.st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(path)
    total = 0
    for age, size, path in sorted(entries):
        total += size
        if total > MOST_BYTES and age > IN_USE_SECONDS:
            with contextlib.suppress(OSError):
                path.unlink()
                path.with_suffix(".lock").unlink()
