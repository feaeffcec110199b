"""The engine's C++ files, as they were when this process first needed them.

Builds and bots are made from this snapshot, so an edit to a header cannot reach a running process,
and cannot be cached under the digest of the old text. A run hands its snapshot to its children and
to the actors of its private Ray.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).parent.parent / "include"
BINDINGS = Path(__file__).parent.parent / "bindings"

_snapshot: dict[str, str] = {}


def engine_sources() -> Mapping[str, str]:
    """Return each file's text, by the name under which C++ includes it."""
    if not _snapshot:
        adopt_engine_sources(
            {
                path.relative_to(folder).as_posix(): path.read_text("utf-8")
                for folder in (INCLUDE, BINDINGS)
                for path in sorted(folder.rglob("*.[ch]pp"))
            }
        )
    return _snapshot


def adopt_engine_sources(sources: Mapping[str, str]) -> None:
    """Take these as the snapshot, as a run's other processes do before they first need one."""
    _snapshot.update(sources)


@cache
def engine_digest() -> str:
    return hashlib.sha256("\0".join(engine_sources().values()).encode()).hexdigest()


def write_engine_sources(folder: Path) -> None:
    for name, text in engine_sources().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
