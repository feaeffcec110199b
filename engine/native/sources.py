"""The engine's C++ files, as they were when this process first needed them.

Builds and bots are made from this snapshot, so an edit to a header cannot reach a running process,
and cannot be cached under the digest of the old text.
"""

import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

INCLUDE = Path(__file__).parent.parent / "include"
BINDINGS = Path(__file__).parent.parent / "bindings"


@cache
def engine_sources() -> Mapping[str, str]:
    """Return each file's text, by the name under which C++ includes it."""
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8")
        for folder in (INCLUDE, BINDINGS)
        for path in sorted(folder.rglob("*.[ch]pp"))
    }


@cache
def engine_digest() -> str:
    return hashlib.sha256("\0".join(engine_sources().values()).encode()).hexdigest()


def write_engine_sources(folder: Path) -> None:
    for name, text in engine_sources().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
