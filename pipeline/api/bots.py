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
from pocketzero.export.output import require_a_bots_name, write_bot
from pocketzero.export.rounding import fitted
from pocketzero.export.size import characters, utf16_length
from pocketzero.export.source import SIGNATURE, bot_source
from pocketzero.export.verify import bot_player, require_arena, verified_source
from pocketzero.paths import user_path
from pocketzero.pipeline.api.arguments import Name, file_errors, load_game, text_of, whole_number
from pocketzero.storage import run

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
    game: Game | Name, player: Name = "student", path: Name | None = None, limit: int | None = None
) -> ExportedBot:
    """Write a net's bot to `path`, once it is verified. The default is bot.cpp."""
    target = user_path(run.BOT if path is None else text_of(path, "path"))
    require_a_bots_name(target)
    game = load_game(game)
    require_arena(game)
    stored = bot_player(find_net_player(game, text_of(player, "player")))
    if path is None and target.exists() and not read_code(target).startswith(SIGNATURE):
        raise UserError(f"pocketzero did not make {target}, so it stays. Name a file with -o.")
    logger.info(f"Exporting {stored.label}")
    most = _games_limit(game) if limit is None else whole_number(limit, "limit")
    fitting = watched(lambda: _fitting(stored, most))
    source = watched(lambda: verified_source(fitting, most))
    write_bot(target, source)
    return ExportedBot(target, utf16_length(source), most, characters(fitting), fitting.net.id)


def _games_limit(game: Game) -> int:
    """Return the game's export.limit. Hydra is left alone, since the caller may be using it."""
    for setting in game.train:
        key, _, value = setting.partition("=")
        if key == "export.limit":
            return whole_number(int(value) if value.isdecimal() else value, "limit")
    return Export().limit


def _fitting(player: SearchPlayer, limit: int) -> SearchPlayer:
    """Return a rounded copy if only that fits, and otherwise the player."""
    fit = fitted(player, limit)
    if not fit and player.net.book:
        logger.warning("The limit leaves no room for the opening book, so the bot has none.")
        return _fitting(player.with_book(()), limit)
    if not fit or fit.player is player:
        return player
    logger.warning(
        f"As it is stored, its bot would have {utf16_length(bot_source(player)):,} characters. "
        f"So it holds a copy that is rounded a little harder, with id {fit.player.net.id}. "
        f"Its values, from -1 to 1, differ by {fit.error:.5f} on average."
    )
    return fit.player
