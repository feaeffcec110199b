"""Read JSON Lines: positions files, with `moves` and an optional `setup`, and transcripts."""

import gzip
import json
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pocketzero import UserError
from pocketzero.engine.rules import Position, Rules

T = TypeVar("T")


def read_records(name: str, what: str, convert: Callable[[dict[str, Any]], T]) -> list[T]:
    """All of them, so that a mistake on the last line shows before any work. "-" is the input."""
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    try:
        text = (gzip.decompress(data) if name.endswith(".gz") else data).decode("utf-8-sig")
    except (UnicodeDecodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{name} cannot be read as UTF-8 text: {error}.") from error
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                records.append(convert(_record(line)))
        except UserError as error:
            raise UserError(f"{name}, line {number}: {error}") from error
    if not records:
        raise UserError(f"{name} holds no {what}.")
    return records


def read_positions(rules: Rules, name: str) -> list[Position]:
    def position(record: dict[str, Any]) -> Position:
        if not isinstance(moves := record.get("moves"), list):
            raise UserError('Each line needs a list of moves, such as {"moves": ["4", "3"]}.')
        return rules.position(map(str, moves), setup_text(record.get("setup")))

    return read_records(name, "position", position)


def setup_text(setup: object) -> str:
    """A setup that is given as JSON reaches the game with sorted keys and no spaces."""
    if setup is None or isinstance(setup, str):
        return setup or ""
    return json.dumps(setup, separators=(",", ":"), sort_keys=True)


def _record(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"This is not JSON: {getattr(error, 'msg', error)}.") from error
    return record if isinstance(record, dict) else {}
