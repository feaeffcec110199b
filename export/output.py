"""Write an exported bot where the user asks, and lose nothing that is there."""

import os
import stat
import sys
from pathlib import Path

from pocketzero.errors import UserError
from pocketzero.storage.folder import Folder
from pocketzero.storage.seals import is_sealed

ENDINGS = (".cpp", ".cc", ".cxx", ".c++", ".txt", "")


def require_a_bots_name(target: Path) -> None:
    """Raise UserError unless `target` is a stream, or a file name that suits C++ source."""
    if target.is_dir():
        raise UserError(f"{target} is a folder. Name a file, such as {target / 'bot.cpp'}.")
    if _is_a_stream(target):
        return
    for path in (target, Path(os.path.realpath(target))):
        if path.suffix.lower() not in ENDINGS:
            raise UserError(f"A bot is C++, so it cannot be {path}. Name a .cpp file.")


def is_standard_output(target: Path) -> bool:
    try:
        return os.path.samestat(target.stat(), os.fstat(sys.stdout.fileno()))
    except OSError:
        return False


def write_bot(target: Path, source: str) -> None:
    """Write a bot to `target`, which may be a link or a device.

    An existing file is kept beside the new one, unless it is an unedited bot.
    """
    if is_standard_output(target):
        sys.stdout.buffer.write(source.encode())
    elif _is_a_stream(target):
        target.write_bytes(source.encode())
    else:
        real = Path(os.path.realpath(target))
        mode = stat.S_IMODE(real.stat().st_mode) if real.exists() else None
        Folder.local(real.parent).write_keeping(real.name, source.encode(), is_sealed)
        if mode is not None:
            real.chmod(mode)


def _is_a_stream(target: Path) -> bool:
    return is_standard_output(target) or (target.exists() and not target.is_file())
