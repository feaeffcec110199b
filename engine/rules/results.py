"""Read a user's games with their results, as a table that the learner can take like self-play's."""

import json
import random
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from pocketzero.engine.rules.files import read_records
from pocketzero.engine.rules.logs import moves_of, plain_text, require_game
from pocketzero.engine.rules.positions import Rules, setup_text
from pocketzero.errors import UserError

NAMED_FAULTS = 10  # The most bad lines that one error lists.
NO_RESULT = 'The game is not over there, so it needs seat 0\'s "result": 1, 0 or -1.'


class _Line(NamedTuple):
    """The way to one position, and how its game ended. Lines sort by these fields, in order."""

    setup: str
    result: int
    moves: tuple[str, ...]
    movers: bytes  # Before each move, and in a last position that is not over.
    filler: str  # A legal move there, since a shard holds only positions that have a move.

    def leads_to(self, other: "_Line") -> bool:
        same_end = (self.setup, self.result) == (other.setup, other.result)
        return same_end and other.moves[: len(self.moves)] == self.moves


class BroughtGames(NamedTuple):
    table: pa.Table  # In a shard's columns.
    repeats: int  # Lines that were left out, since another holds the same game.
    forfeits: int  # Lines that were left out, since the board did not decide them.


def read_results(rules: Rules, name: str) -> BroughtGames:
    """Read a positions file with results. Each position on a line's way gets that result.

    Raise UserError with the first few bad lines.
    """
    found = read_records(name, "game", partial(_line, rules), NAMED_FAULTS)
    lines = sorted(filter(None, found))
    if not lines:
        raise UserError(f"All games of {name} were forfeited, so their results teach nothing.")
    distinct = [line for line, following in pairwise(lines) if not line.leads_to(following)]
    distinct.append(lines[-1])
    random.Random(1).shuffle(distinct)  # A replay window keeps the last ones longest.
    table = pa.Table.from_pylist([_row(line) for line in distinct])
    return BroughtGames(table, len(lines) - len(distinct), len(found) - len(lines))


def _line(rules: Rules, record: dict[str, Any]) -> _Line | None:
    """Return a record's line, or None for a forfeit."""
    moves = moves_of(record)
    require_game(rules, plain_text(record.get("game") or rules.game.name).lower())
    if record.get("forfeit"):
        return None
    position = rules.position(setup=setup_text(record.get("setup")))
    movers = bytearray()
    for move in moves:
        movers.append(position.mover)
        position = position.play(move)
    result = position.result if record.get("result") is None else record["result"]
    if result is None:
        raise UserError(NO_RESULT)
    if isinstance(result, bool) or result not in (1, 0, -1):
        written = json.dumps(result)[:80]
        raise UserError(f'The "result" is {written}. Give seat 0\'s as a number: 1, 0 or -1.')
    if position.over and result != position.result:
        raise UserError(f'The "result" is {result}, but the rules give seat 0 {position.result}.')
    filler = ""
    if not position.over:
        movers.append(position.mover)
        filler = position.legal_moves(1)[0]
    return _Line(position.setup, int(result), position.moves, bytes(movers), filler)


def _row(line: _Line) -> dict[str, Any]:
    fillers = [line.filler] if line.filler else []
    return {
        "setup": line.setup or None,
        "moves": [*line.moves, *fillers],
        "values": [float(-line.result if mover else line.result) for mover in line.movers],
        "random": [False] * len(line.moves) + [True] * len(fillers),
        "first_ply": 0,
        "result": None if fillers else line.result,
    }
