"""A log's games under one game's rules: who played each, and how it ended."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from pocketzero.arena.review import LOST
from pocketzero.engine.rules.logs import LoggedGame
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError
from pocketzero.web.table import Answer, Table

REPLAYED_MOVES = 500_000  # The most that a log spends on finding results that it does not state.
OPPONENT = "the opponent"

# A net's label, as in "/home/me/runs/c4/student.safetensors:book=0 (threats, 64, id 5f1c0a9be2d4)".
_NET_LABEL = re.compile(r"(?:.*/)?([^/]*/[^/]*)\.safetensors(\S*) \(.*, id (\w+)\)")


class Entry(NamedTuple):
    logged: LoggedGame
    names: tuple[str, ...] | None  # By seat.
    result: int | None  # For seat 0. Where a bot's lines stop early, by the bot's last value.


def entries_of(table: Table, games: Sequence[LoggedGame]) -> list[Entry]:
    games = [logged for logged in games if logged.game in (None, table.game.name)]
    short = _short_names(table, {label for logged in games for label in logged.players or ()})
    entries = []
    moves_left = REPLAYED_MOVES
    for logged in games:
        names = tuple(short[label] for label in logged.players) if logged.players else None
        entry = Entry(logged, names, logged.result)
        if logged.result is None and moves_left > 0:
            moves_left -= len(logged.moves) + 1
            with suppress(UserError):  # Opening that game shows what is wrong with it.
                entry = _replayed(table, entry)
        entries.append(entry)
    return entries


def opened(table: Table, entry: Entry) -> Answer:
    """Return a game for the board, as far as it is legal, with notes on what is missing."""
    logged = entry.logged
    end, fault = logged.replay_legal_part(load_rules(table.game))
    positions = table.positions(end.setup, end.moves)
    note = None
    if fault:
        note = f"The log's game is shown only up to a move that does not fit. {fault}"
    elif logged.turns and not end.over:
        missing = "its own last move" if len(end.moves) == len(logged.moves) else "what followed"
        note = (
            f"A bot writes each line before it moves, so its lines stop after move "
            f"{len(end.moves)} and lack {missing}. You can play the rest on the board."
        )
    claims = [
        {"ply": turn.ply, "value": -turn.value if positions[turn.ply].mover else turn.value}
        for turn in logged.turns
        if turn.value is not None and turn.ply < len(positions)
    ]
    forfeit = None
    if logged.forfeit is not None and not fault:
        forfeit = {"seat": 1 if logged.result == 1 else 0, "reason": logged.forfeit}
    return {
        "setup": end.setup,
        "moves": end.moves,
        "names": _bots_names(table, logged, positions) if logged.turns else entry.names,
        "opening": logged.opening,
        "note": note,
        "forfeit": forfeit,
        "claims": list({claim["ply"]: claim for claim in claims}.values()),
    }


def _replayed(table: Table, entry: Entry) -> Entry:
    logged = entry.logged
    end = logged.replay(load_rules(table.game))
    if not logged.turns:
        return entry._replace(result=end.result)
    positions = table.positions(end.setup, end.moves)
    last = logged.turns[-1]
    result = end.result
    if result is None and last.value is not None and abs(last.value) >= -LOST:
        for_the_bot = 1 if last.value > 0 else -1
        result = -for_the_bot if positions[last.ply].mover else for_the_bot
    return Entry(logged, _bots_names(table, logged, positions), result)


def _bots_names(table: Table, logged: LoggedGame, positions: Sequence[Position]) -> tuple[str, ...]:
    """Name each seat after the bot that wrote its lines."""
    names = [OPPONENT, OPPONENT]
    for turn in logged.turns:
        if turn.ply < len(positions):
            name = table.names_by_id.get(turn.id, f"bot {turn.id}".strip())
            names[positions[turn.ply].mover] = name
    return tuple(names)


def _short_names(table: Table, labels: Iterable[str]) -> dict[str, str]:
    """Shorten each net's label, unless two would then be equal.

    A net gets its name on this page, or else its folder and file, and keeps its settings.
    """
    short = {label: label for label in labels}
    for label in short:
        if found := _NET_LABEL.fullmatch(label):
            file, settings, net = found.groups()
            short[label] = table.names_by_id.get(net, file) + settings
    counts = Counter(short.values())
    return {label: name if counts[name] == 1 else label for label, name in short.items()}
