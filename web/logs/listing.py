"""List a log's games, and find the openings in which a player loses most."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pocketzero.engine.rules.logs import plain_text
from pocketzero.web.logs.entries import OPPONENT, Entry
from pocketzero.web.questions import Listing
from pocketzero.web.table import Answer

PAGE = 50  # Games.
LISTED_OPENINGS = 5  # For each seat.
LISTED_PLAYERS = 20
USUAL_DEPTH = 8  # Moves.
GAMES_AN_OPENING = 4

Opening = tuple[str, tuple[str, ...]]  # The setup and the first moves.


def list_games(entries: Sequence[Entry], asked: Listing) -> Answer:
    """Return one page of the games that match, and each seat's worst openings."""
    counts = Counter(name for entry in entries for name in entry.names or () if name != OPPONENT)
    players = [name for name, _ in counts.most_common(LISTED_PLAYERS)]
    player = asked.player if asked.player in players else next(iter(players), None)
    depth = asked.depth or _telling_depth(entries)
    matching = _matching(entries, player, depth, asked)
    page = min(asked.page, max(0, len(matching) - 1) // PAGE)
    return {
        "total": len(entries),
        "players": players,
        "player": player,
        "depth": depth,
        "seats": [_seat_summary(entries, player, seat, depth) for seat in (0, 1)],
        "matching": len(matching),
        "page": page,
        "more": len(matching) > (page + 1) * PAGE,
        "rows": [_row(index, entries[index]) for index in matching[page * PAGE :][:PAGE]],
    }


def _telling_depth(entries: Sequence[Entry]) -> int:
    """Return the most moves, up to USUAL_DEPTH, with which the average opening has a few games."""
    for depth in range(USUAL_DEPTH, 1, -1):
        if len({_opening(entry, depth) for entry in entries}) * GAMES_AN_OPENING <= len(entries):
            return depth
    return 1


def _matching(
    entries: Sequence[Entry], player: str | None, depth: int, asked: Listing
) -> list[int]:
    seats = (0, 1) if asked.seat is None else (asked.seat,)
    indices = list(range(len(entries)))
    if asked.like is not None and asked.like < len(entries):
        opening = _opening(entries[asked.like], depth)
        indices = [index for index in indices if _opening(entries[index], depth) == opening]
    if asked.seat is not None:
        indices = [index for index in indices if _sits(entries[index], player, asked.seat)]
    if asked.losses:
        indices = [
            index
            for index in indices
            if any(_sits(entries[index], player, s) and _lost(entries[index], s) for s in seats)
        ]
    return indices


def _seat_summary(entries: Sequence[Entry], player: str | None, seat: int, depth: int) -> Answer:
    """Count the player's games and losses in a seat, and list the openings with the most losses."""
    games: defaultdict[Opening, list[int]] = defaultdict(list)
    losses: Counter[Opening] = Counter()
    for index, entry in enumerate(entries):
        if entry.result is not None and _sits(entry, player, seat):
            opening = _opening(entry, depth)
            games[opening].append(index)
            if _lost(entry, seat):
                losses[opening] += 1
    worst = sorted(losses, key=lambda opening: (-losses[opening], len(games[opening])))
    return {
        "games": sum(map(len, games.values())),
        "lost": losses.total(),
        "openings": [
            {
                "moves": list(map(plain_text, opening[1])),
                "games": len(games[opening]),
                "lost": losses[opening],
                "like": next(index for index in games[opening] if _lost(entries[index], seat)),
            }
            for opening in worst[:LISTED_OPENINGS]
        ],
    }


def _row(index: int, entry: Entry) -> Answer:
    return {
        "entry": index,
        "names": entry.names,
        "length": len(entry.logged.moves),
        "result": entry.result,
        "forfeit": entry.logged.forfeit is not None,
    }


def _opening(entry: Entry, depth: int) -> Opening:
    return entry.logged.setup, tuple(entry.logged.moves[:depth])


def _sits(entry: Entry, player: str | None, seat: int) -> bool:
    """Return whether the player has this seat. In a log with no names, each seat counts."""
    return player is None or (entry.names is not None and entry.names[seat] == player)


def _lost(entry: Entry, seat: int) -> bool:
    return entry.result == (1 if seat else -1)
