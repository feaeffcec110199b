"""Name what this process waits for, so that a command can show it."""

from collections.abc import Iterator
from contextlib import contextmanager

_names: list[str] = []


@contextmanager
def waiting_for(name: str) -> Iterator[None]:
    """Name the work of a `with` block, such as "compiling oware"."""
    _names.append(name)
    try:
        yield
    finally:
        _names.remove(name)


def present_wait() -> str:
    """Return the name of the newest wait that still goes on, or "" if there is none."""
    return next(reversed(_names), "")


def heading(name: str) -> str:
    """Return the line that announces some work, such as "Compiling oware..."."""
    return f"{name[0].upper()}{name[1:]}..."
