"""Work out which games a log may be of."""

from collections.abc import Sequence

from pocketzero.engine.rules.logs import LoggedGame
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.web.table import Table

TRIED_GAMES = 20  # The first ones of a log.


def possible_games(tables: Sequence[Table], games: Sequence[LoggedGame]) -> list[str]:
    """Return the games that a log names, or else its bot's game, or else those that its moves fit.

    Raise UserError if there is none.
    """
    if named := {logged.game for logged in games if logged.game is not None}:
        if found := [table.game.name for table in tables if table.game.name in named]:
            return found
        raise UserError(f"This page has no game '{min(named)}'. Name it to `pocketzero play`.")
    tried = games[:TRIED_GAMES]
    ids = {turn.id for logged in tried for turn in logged.turns}
    if found := [table.game.name for table in tables if ids & table.names_by_id.keys()]:
        return found
    fits = {table.game.name: sum(_fits(table, logged) for logged in tried) for table in tables}
    most = max(fits.values())
    if not most:
        raise UserError(f"These moves fit no game on this page. {_nearest_miss(tables, tried[0])}")
    return [name for name, count in fits.items() if count == most]


def _fits(table: Table, logged: LoggedGame) -> bool:
    try:
        end = logged.replay(load_rules(table.game))
    except UserError:
        return False
    return logged.result is None or logged.forfeit is not None or logged.result == end.result


def _nearest_miss(tables: Sequence[Table], logged: LoggedGame) -> str:
    """Say what is wrong with a logged game under the rules that accept the most of its moves."""
    misses = []
    for table in tables:
        rules = load_rules(table.game)
        if rules.accepts(logged.setup):
            end, fault = logged.replay_legal_part(rules)
            reason = fault or "The moves do not lead to the log's result."
            misses.append((len(end.moves), f"As {table.game.title}, line {logged.line}: {reason}"))
    return max(misses, key=lambda miss: miss[0], default=(0, "None has their setup."))[1]
