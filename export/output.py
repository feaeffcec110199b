"""Write an exported bot where the user asks, and lose nothing that is there."""

import os
import stat
import sys
from pathlib import Path

from pocketzero.errors import UserError
from pocketzero.storage.folder import Folder
from pocketzero.storage.seals import is_sealed

ENDINGS = (".cpp", ".cc", ".cxx", ".c++", ".txt", "")
HEADER_ENDINGS = (".hpp", ".h", ".hh", ".hxx")


def require_a_bots_name(target: Path, is_header: bool = False) -> None:
    """Raise UserError unless `target` is a stream, or a file name that suits C++ source."""
    endings = (*HEADER_ENDINGS, *ENDINGS) if is_header else ENDINGS
    kind = "net" if is_header else "bot"
    if target.is_dir():
        example = target / f"{kind}{endings[0]}"
        raise UserError(f"{target} is a folder. Name a file, such as {example}.")
    if _is_a_stream(target):
        return
    for path in (target, Path(os.path.realpath(target))):
        if path.suffix.lower() not in endings:
            raise UserError(f"A {kind} is C++, so it cannot be {path}. Name a {endings[0]} file.")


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
