"""The text files that users write: UTF-8, with or without a byte-order mark, and any line ends."""

from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from pocketzero.errors import UserError

LARGEST_CODE = 10_000_000  # Bytes.


def read_text(file: BinaryIO | BufferedIOBase, name: object, most: int, strict: bool = True) -> str:
    """Return a file's text with Unix line ends. Raise UserError if it is over `most` bytes.

    Bytes that are not UTF-8 are an error if `strict`, and are replaced otherwise.
    """
    data = file.read(most + 1)
    if len(data) > most:
        raise UserError(f"{name} has more than the {most:,} bytes that can be read.")
    try:
        text = data.decode("utf-8-sig", "strict" if strict else "replace")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}, line {line}: This is not UTF-8. Save it as that.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_code(path: Path) -> str:
    """Return a source file's text. It need not be UTF-8: compilers take any bytes in a comment."""
    with path.open("rb") as file:
        return read_text(file, path, LARGEST_CODE, strict=False)
