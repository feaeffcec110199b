"""Read JSON Lines: positions files, with `moves` and an optional `setup`, and transcripts."""

import gzip
import json
import sys
import zlib
from collections.abc import Callable
from typing import Any, TypeVar

from pocketzero.engine.definition.text import read_text
from pocketzero.engine.rules.positions import Position, Rules, setup_text
from pocketzero.errors import UserError
from pocketzero.paths import user_path

LARGEST_FILE = 100_000_000  # Bytes, once unpacked.
LONGEST_LINE = 10_000_000  # Characters.
MOST_LINES = 1_000_000
MOST_MOVES = 10_000

T = TypeVar("T")


def read_records(name: str, what: str, convert: Callable[[dict[str, Any]], T]) -> list[T]:
    """Read and convert every line of a file, or of standard input if `name` is "-".

    All lines are read first, so that a mistake on the last one shows before any work.
    """
    text = _text(name)
    if text.count("\n") > MOST_LINES:
        raise UserError(f"{name} has more than the {MOST_LINES:,} lines that can be read.")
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
        moves = record.get("moves")
        if not isinstance(moves, list):
            raise UserError('Each line needs a list of moves, such as {"moves": ["4", "3"]}.')
        if len(moves) > MOST_MOVES:
            raise UserError(f"A position can have {MOST_MOVES:,} moves, not {len(moves):,}.")
        return rules.position(map(str, moves), setup_text(record.get("setup")))

    return read_records(name, "position", position)


def _text(name: str) -> str:
    if name == "-":
        return read_text(sys.stdin.buffer, name, LARGEST_FILE)
    path = user_path(name)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            return read_text(file, name, LARGEST_FILE)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{name} cannot be unpacked: {error}.") from error


def _record(line: str) -> dict[str, Any]:
    if len(line) > LONGEST_LINE:
        raise UserError(f"It has more than the {LONGEST_LINE:,} characters that can be read.")
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise UserError(f"This is not JSON: {getattr(error, 'msg', error)}.") from error
    return record if isinstance(record, dict) else {}
