"""Read positions files: JSON Lines with `moves` and an optional `setup`."""

import gzip
import json
import sys
import zlib
from pathlib import Path

from pocketzero import UserError
from pocketzero.engine.rules import Position, Rules


def read_positions(rules: Rules, name: str) -> list[Position]:
    """All of them, so that a mistake on the last line shows before any work. "-" is the input."""
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    try:
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode("utf-8-sig")
    except (UnicodeDecodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{name} cannot be read as UTF-8 text: {error}.") from error
    positions = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                positions.append(_position(rules, line))
        except UserError as error:
            raise UserError(f"{name}, line {number}: {error}") from error
    if not positions:
        raise UserError(f"{name} holds no position.")
    return positions


def _position(rules: Rules, line: str) -> Position:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"This is not JSON: {getattr(error, 'msg', error)}.") from error
    moves = record.get("moves") if isinstance(record, dict) else None
    if not isinstance(moves, list):
        raise UserError('Each line needs a list of moves, such as {"moves": ["4", "3"]}.')
    setup = record.get("setup")
    if not isinstance(setup, str):
        setup = "" if setup is None else json.dumps(setup, separators=(",", ":"), sort_keys=True)
    return rules.position(map(str, moves), setup)
