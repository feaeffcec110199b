"""Write a net with its rules and its inference as a C++ header, for a user's own search."""

import re

from pocketzero.arena.lookup import source_player
from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.native.sources import engine_sources
from pocketzero.engine.nets.layers import is_sparse
from pocketzero.export.packing import packed_length
from pocketzero.export.size import utf16_length
from pocketzero.export.source import SIGNATURE, Code, Use, bot_source, code_for, loader, net_type
from pocketzero.export.verify import check_values, require_same_factors, too_long
from pocketzero.storage.seals import sealed

USE = Use(("position.hpp",), ("load", "intact", "start", "parse_move", "game", "after", "value"))
INCLUDE = re.compile(r"^#\s*include.*\n", re.MULTILINE)
INTERFACE = """\
using Position=pz::Position<Game,decltype(net),net>;
using pz::parse_move;
inline std::optional<Game>first_position(const std::string&setup=""){return pz::start<Game>(setup);}
"""


def net_source(player: SearchPlayer) -> str:
    """Return the player's net as one sealed header, without verifying it.

    All its names are in one namespace, so that they cannot clash with the user's.
    """
    code = _code(player)
    includes = "".join(INCLUDE.findall(code.game))  # Such as <immintrin.h>.
    return sealed(
        f"{SIGNATURE} It holds net {player.net.id}, and must stand before any #include.\n"
        f"{code.preamble}{includes}namespace pocketzero{{\n"
        f"{code.engine}{INCLUDE.sub('', code.game)}"
        f"inline {net_type(player)}net;\n"
        f"inline const bool is_loaded=[]{{net.load({loader(player)});return true;}}();\n"
        f"{INTERFACE}}}\n"
        "#endif\n"
    )


def search_length(player: SearchPlayer) -> int:
    """Return how many more characters the bot of a player with no book has than its net alone."""
    return utf16_length(bot_source(player)) - utf16_length(net_source(player))


def net_characters(player: SearchPlayer) -> dict[str, int]:
    """Return the characters of each part. They add up to the length of the header."""
    weights, rules = packed_length(player.net.layers), utf16_length(_code(player).game)
    whole = utf16_length(net_source(player))
    return {"inference": whole - weights - rules, "game": rules, "weights": weights}


def verified_net(player: SearchPlayer, limit: int) -> str:
    """Return the net's header. Raise UserError if its size or any value is wrong."""
    player = player.with_book(())
    source = net_source(player)
    length = utf16_length(source)
    if length > limit:
        raise too_long("net", length, limit, bot_limit=limit + search_length(player))
    require_same_factors(player)
    program = source + engine_sources()["check/net_only.cpp"]
    check_values(player, source_player(player.game, program, "net.hpp").command)
    return source


def _code(player: SearchPlayer) -> Code:
    two_layers, sparse = len(player.hidden) > 1, is_sparse(player.net.layers)
    return code_for(USE, player.game, player.net.encoder.name, two_layers, sparse)
