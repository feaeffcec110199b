"""Paths as users write them."""

import os
from pathlib import Path


def user_path(text: str | Path) -> Path:
    """Expand a leading ~ as a shell does, which leaves an unknown one as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111
