"""`review`: say where each game of a log was lost."""

import logging
from collections.abc import Iterator
from functools import partial

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.players import SearchPlayer
from pocketzero.arena.review import Review, review_game
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.faults import watched
from pocketzero.engine.rules.files import read_log
from pocketzero.engine.rules.logs import LoggedGame
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError
from pocketzero.pipeline.api.arguments import Name, file_errors, limit_of, load_game, text_of

logger = logging.getLogger(__name__)


@file_errors()
def review(
    game: Game | Name, file: Name, player: Name = "teacher", ms: float | None = None
) -> list[Review]:
    """Review each game in a match's, a referee's or a bot's log. `ms` is the time a position."""
    return [found for *_, found in review_each(load_game(game), file, player, ms)]


def review_each(
    game: Game, file: Name, player: Name, ms: float | None
) -> Iterator[tuple[LoggedGame, Position, Review]]:
    limit = limit_of(game, ms, None)
    games = read_log(load_rules(game), text_of(file, "file"))
    analyst = find_net_player(game, text_of(player, "player"))
    if not isinstance(analyst, SearchPlayer):
        raise UserError(f"{analyst.label} has no search to review with. Name a value net.")
    logger.info(f"Player: {analyst.label}")
    seat = analyst.seat()
    for logged, end in games:
        yield logged, end, watched(partial(review_game, seat, end, limit))
