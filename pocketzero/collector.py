"""Tune Python's garbage collector in the processes that are pocketzero's own."""

import gc

NEW_OBJECTS = 50_000  # Between two collections.


def collect_seldom() -> None:
    """Collect less often. By default the collector takes up to half of a large library's import."""
    gc.set_threshold(NEW_OBJECTS)
