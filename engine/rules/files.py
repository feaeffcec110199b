"""Read the JSON Lines that users bring: positions, games and a referee's transcripts."""

import gzip
import json
import sys
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

from pocketzero.engine.definition.text import read_text
from pocketzero.engine.rules.logs import LoggedGame, moves_of, parse_log
from pocketzero.engine.rules.positions import Position, Rules, setup_text
from pocketzero.errors import UserError
from pocketzero.paths import user_path

LARGEST_FILE = 100_000_000  # Bytes, once unpacked.
LONGEST_LINE = 10_000_000  # Characters.
MOST_LINES = 1_000_000


def read_records[T](
    name: str, what: str, convert: Callable[[dict[str, Any]], T], named_faults: int = 1
) -> list[T]:
    """Read and convert every line of a file, or of standard input if `name` is "-".

    All lines are read first, so that a mistake on the last one shows before any work. The error
    names up to `named_faults` bad lines.
    """
    text = _text(name)
    if text.count("\n") > MOST_LINES:
        raise UserError(f"{name} has more than the {MOST_LINES:,} lines that can be read.")
    records = []
    faults = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                records.append(convert(_record(line)))
        except UserError as error:
            faults.append(f"{name}, line {number}: {error}")
            if len(faults) == named_faults:
                break
    if faults:
        raise UserError("\n".join(faults))
    if not records:
        raise UserError(f"{name} holds no {what}.")
    return records


def read_positions(rules: Rules, name: str) -> list[Position]:
    return read_records(name, "position", partial(_position, rules))


def read_starts(rules: Rules, name: str) -> list[Position]:
    """Read positions for games to begin in."""

    def start(record: dict[str, Any]) -> Position:
        position = _position(rules, record)
        if position.over:
            raise UserError("The game is over there, so none can begin.")
        return position

    return read_records(name, "position", start)


def read_games(rules: Rules, name: str) -> list[Position]:
    """Return the last position of each game in a match's, a referee's or a bot's log."""
    return [end for _, end in read_log(rules, name)]


def read_log(rules: Rules, name: str) -> list[tuple[LoggedGame, Position]]:
    """Return each game of a log with its last position. Raise UserError at a damaged line."""
    log = parse_log(_text(name), name)
    if log.damage:
        raise UserError(log.damage[0])
    games = []
    for logged in log.games:
        try:
            games.append((logged, logged.replay(rules)))
        except UserError as error:
            raise UserError(f"{name}, line {logged.line}: {error}") from error
    return games


def _position(rules: Rules, record: dict[str, Any]) -> Position:
    return rules.position(moves_of(record), setup_text(record.get("setup")))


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
        raise UserError(
            f"This is not JSON: {getattr(error, 'msg', error)}. Each line must be one JSON object, "
            "with no array, comment or code fence around it."
        ) from error
    return record if isinstance(record, dict) else {}
