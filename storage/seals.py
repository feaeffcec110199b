"""Tell a text file that pocketzero wrote from one that a user has edited since."""

import re
import zlib

SEALED = re.compile(rb"(.*) Checksum ([0-9a-f]{8})\.(\n(?s:.*))")


def sealed(text: str) -> str:
    """Add the text's checksum to its first line, which must be a comment."""
    first, _, rest = text.partition("\n")
    return f"{first} Checksum {zlib.crc32(text.encode()):08x}.\n{rest}"


def is_sealed(data: bytes) -> bool:
    """Say whether a file is as `sealed` left it, but for its line ends."""
    found = SEALED.fullmatch(data.replace(b"\r\n", b"\n"))
    return found is not None and zlib.crc32(found[1] + found[3]) == int(found[2], 16)
