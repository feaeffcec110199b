"""Read the JSON Lines that users bring: positions, games and a referee's transcripts."""

import gzip
import json
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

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
    return _converted(_text(name), name, what, convert)


def _converted(text: str, name: str, what: str, convert: Callable[[dict[str, Any]], T]) -> list[T]:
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
    """Return the last position of each game in a match's, a referee's or a bot's log.

    Text around the JSON is ignored, since the arena shows a bot's lines among others. A bot's lines
    that continue each other are one game.
    """

    def logged(record: dict[str, Any]) -> _Logged:
        if record.get("game") not in (None, rules.game.name):
            raise UserError(f"This is a game of {str(record['game'])[:80]}, not {rules.game.name}.")
        return _Logged(_position(rules, record), is_a_bots="evals" in record)

    games: list[_Logged] = []
    for line in _converted(_json_alone(_text(name)), name, "game", logged):
        if games and line.continues(games[-1]):
            games.pop()
        games.append(line)
    return [game.position for game in games]


class _Logged(NamedTuple):
    position: Position
    is_a_bots: bool

    def continues(self, earlier: "_Logged") -> bool:
        before, now = earlier.position, self.position
        follows = before.setup == now.setup and before.moves == now.moves[: len(before.moves)]
        return self.is_a_bots and earlier.is_a_bots and follows


def _json_alone(text: str) -> str:
    """Return the JSON of each line that has moves, or on one line if the whole text is one."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text))
    return "\n".join(
        _between_braces(line) if '"moves"' in line else "" for line in text.split("\n")
    )


def _between_braces(line: str) -> str:
    return line[max(0, line.find("{")) : line.rfind("}") + 1 or None]


def _position(rules: Rules, record: dict[str, Any]) -> Position:
    moves = record.get("moves")
    if not isinstance(moves, list):
        raise UserError('Each line needs a list of moves, such as {"moves": ["4", "3"]}.')
    if len(moves) > MOST_MOVES:
        raise UserError(f"A position can have {MOST_MOVES:,} moves, not {len(moves):,}.")
    return rules.position(map(str, moves), setup_text(record.get("setup")))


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
