"""`export_bot`: write a net as one verified C++ file."""

import logging
from dataclasses import dataclass
from pathlib import Path

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.players import SearchPlayer
from pocketzero.conf.schema import Export
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.text import read_code
from pocketzero.engine.native.faults import watched
from pocketzero.errors import UserError
from pocketzero.export.net_only import net_characters, search_length, verified_net
from pocketzero.export.output import require_a_bots_name, write_bot
from pocketzero.export.rounding import fitted
from pocketzero.export.size import characters, utf16_length
from pocketzero.export.source import SIGNATURE, bot_source
from pocketzero.export.verify import bot_player, require_arena, verified_source
from pocketzero.paths import user_path
from pocketzero.pipeline.api.arguments import Name, file_errors, load_game, text_of, whole_number
from pocketzero.storage import run

NET_HEADER = "net.hpp"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExportedBot:
    path: Path
    characters: int
    limit: int
    parts: dict[str, int]  # The characters of each part of the file.
    net_id: str  # As the bot reports it each turn.


@file_errors()
def export_bot(
    game: Game | Name,
    player: Name = "student",
    path: Name | None = None,
    limit: int | None = None,
    net_only: bool = False,
) -> ExportedBot:
    """Write a net's bot to `path`, once it is verified. The default is bot.cpp.

    With `net_only`, write a header for the caller's own search instead, by default net.hpp.
    """
    default = NET_HEADER if net_only else run.BOT
    target = user_path(default if path is None else text_of(path, "path"))
    require_a_bots_name(target, net_only)
    game = load_game(game)
    require_arena(game)
    stored = bot_player(find_net_player(game, text_of(player, "player")))
    if path is None and target.exists() and not read_code(target).startswith(SIGNATURE):
        raise UserError(f"pocketzero did not make {target}, so it stays. Name a file with -o.")
    if net_only and game.path.resolve() == target.resolve():
        raise UserError(f"{target} is the game itself. Name another file with -o.")
    logger.info(f"Exporting {stored.label}")
    most = _games_limit(game) if limit is None else whole_number(limit, "limit")
    if net_only:
        bare = stored.with_book(())
        fitting = watched(lambda: _fitting(bare, most, search_length(bare)))
        source = watched(lambda: verified_net(fitting, most))
    else:
        fitting = watched(lambda: _fitting(stored, most))
        source = watched(lambda: verified_source(fitting, most))
    write_bot(target, source)
    parts = net_characters(fitting) if net_only else characters(fitting)
    return ExportedBot(target, utf16_length(source), most, parts, fitting.net.id)


def _games_limit(game: Game) -> int:
    """Return the game's export.limit. Hydra is left alone, since the caller may be using it."""
    for setting in game.train:
        key, _, value = setting.partition("=")
        if key == "export.limit":
            return whole_number(int(value) if value.isdecimal() else value, "limit")
    return Export().limit


def _fitting(player: SearchPlayer, limit: int, left_out: int = 0) -> SearchPlayer:
    """Return a rounded copy if only that fits, and otherwise the player.

    `left_out` characters of its bot are not written, so they do not count.
    """
    fit = fitted(player, limit + left_out)
    if not fit and player.net.book:
        logger.warning("The limit leaves no room for the opening book, so the bot has none.")
        return _fitting(player.with_book(()), limit)
    if not fit or fit.player is player:
        return player
    length = utf16_length(bot_source(player)) - left_out
    logger.warning(
        f"With the net as it is stored, the file would have {length:,} characters. "
        f"So it holds a copy that is rounded a little harder, with id {fit.player.net.id}. "
        f"Its values, from -1 to 1, differ by {fit.error:.5f} on average."
    )
    return fit.player
