"""Where a bot's characters go, and what they leave for its weights."""

import math
from collections.abc import Sequence

import numpy as np

from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import LATER, UPPER, first_layer, is_sparse, layer_shapes
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.export.packing import packed_length
from pocketzero.export.source import BOT, bot_source, code_for

MAIN_ALLOWANCE = 450  # Characters for the first line and main(), less weights and struct names.
LEAST_TABLE = 200  # Characters that hold a few rows of input weights.


def utf16_length(text: str) -> int:
    """Return a text's length in UTF-16 code units, in which a bot's size is counted."""
    return len(text.encode("utf-16-le")) // 2


def code_length(game: Game, encoder: str, hidden: Sequence[int], sparse: bool = False) -> int:
    """Return an upper bound on the characters of a bot of this shape, less its weights."""
    main = MAIN_ALLOWANCE + 2 * len(game.encoder(encoder).struct)
    return sum(map(utf16_length, code_for(BOT, game, encoder, len(hidden) > 1, sparse))) + main


def least_limit(game: Game, encoder: str, hidden: Sequence[int]) -> int:
    """Return the lowest size limit for a net of this shape.

    It assumes that the net shares no weights and has dropped most of its rows.
    """
    shapes = layer_shapes(load_inputs(game, encoder), hidden)
    later = sum(math.prod(shape) for name, shape in shapes.items() if name in LATER)
    return code_length(game, encoder, hidden) + later + LEAST_TABLE


def can_list_sharing(
    game: Game, encoder: str, hidden: Sequence[int], sharing: Sharing, limit: int
) -> bool:
    """Say whether the ties and factors, as tables, take under half of the room for weights."""
    is_generated = load_inputs(game, encoder).patterns  # Such a layer cannot be sparse instead.
    if is_generated or (sharing.blocks == 1 and not sharing.factor_count):
        return True
    own, shared = np.zeros((sharing.size, 1)), np.zeros((sharing.factor_count, 1))
    empty = {**first_layer(sharing, own, shared), "input_bias": np.zeros(1, np.int16)}
    return 2 * packed_length(empty) < limit - least_limit(game, encoder, hidden)


def characters(player: SearchPlayer) -> dict[str, int]:
    """Return the characters of each part. They add up to the length of the player's bot."""
    layers = player.net.layers
    whole = utf16_length(bot_source(player.with_book(())))
    two_layers = len(player.hidden) > 1
    code = code_for(BOT, player.game, player.net.encoder.name, two_layers, is_sparse(layers))
    rules = utf16_length(code.game)
    weights = packed_length(layers)
    first = packed_length({name: t for name, t in layers.items() if name not in UPPER})
    parts = {
        "engine": whole - weights - rules,
        "game": rules,
        "first layer": first,
        "later layers": weights - first,
    }
    if player.net.book:
        parts["book"] = book_length(player)
    return parts


def book_length(player: SearchPlayer) -> int:
    """Return the characters that a player's book adds to its bot, with the code that reads it."""
    if not player.net.book:
        return 0
    return utf16_length(bot_source(player)) - utf16_length(bot_source(player.with_book(())))


def describe_characters(parts: dict[str, int]) -> str:
    return f"Characters: {', '.join(f'{name} {count:,}' for name, count in parts.items())}."
