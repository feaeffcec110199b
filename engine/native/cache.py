"""The folder of compiled code. It keeps what was used most recently, up to a fixed size."""

import contextlib
import os
import re
import shutil
import time
from pathlib import Path

MOST_BYTES = 64 * 2**20
IN_USE_SECONDS = 600.0  # A file used this recently is never deleted: a match may need it again.
ABANDONED_SECONDS = 3600.0  # A scratch folder this old belongs to no running build.
SCRATCH_PREFIX = ".pocketzero-build-"
ENTRY = re.compile(r".+-[0-9a-f]{20}\.(out|cpp|partial)")  # The folder may hold others' files too.


def cache_folder() -> Path:
    if chosen := os.environ.get("POCKETZERO_CACHE"):
        return Path(chosen).absolute()
    from platformdirs import user_cache_path  # The learner's benchmark runs without it.

    return user_cache_path("pocketzero")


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
