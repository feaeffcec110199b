"""Assemble the engine, a game and a net into one C++ file."""

import re
from collections.abc import Sequence
from functools import cache

from pocketzero import UserError
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.compiler import INCLUDE
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import flatten
from pocketzero.export.packing import best_step, pack, packed_length, paired_count
from pocketzero.export.shrink import shrink, without_struct

MAIN_ALLOWANCE = 280  # Characters for the first line and main(), less weights and struct name.
MAX_MEGABYTES = 400  # With an eighth more for pruning, the bot stays under 512 MB.

# The arena passes no -O. This pragma must come before every include, or library calls stay calls.
OPTIMISE = '#pragma GCC optimize("O3,inline,omit-frame-pointer,no-math-errno")\n'
# This one comes after the standard headers, which some versions of g++ cannot build under it.
# It defines no __AVX2__.
TARGET = """\
#if __x86_64__&&!__clang__
#pragma GCC target("avx2,bmi,bmi2,popcnt,lzcnt")
#define POCKETZERO_AVX2
#endif
"""
OWN_INCLUDE = re.compile(r'^#include "(pocketzero/\w+\.hpp)"$', re.MULTILINE)
STANDARD_INCLUDE = re.compile(r"^#include <[a-z_]+>\n", re.MULTILINE)
TRAINING_ONLY = re.compile(r"^#ifndef POCKETZERO_BOT\n(?:[^#\n].*\n|\n)*#endif\n", re.MULTILINE)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


@cache
def engine_code(game: Game, encoder: str) -> str:
    """All of a bot but its first line and main()."""
    included: set[str] = set()

    def inline(source: str) -> str:
        def body(match: re.Match[str]) -> str:
            if match[1] in included:
                return ""
            included.add(match[1])
            return inline((INCLUDE / match[1]).read_text("utf-8"))

        return OWN_INCLUDE.sub(body, shrink(source).replace("#pragma once\n", ""))

    code = TRAINING_ONLY.sub("", inline(f'{game.header}\n#include "pocketzero/bot.hpp"\n'))
    for other in game.encoders.values():
        if other.struct != game.encoder(encoder).struct:
            code = without_struct(code, other.struct)
    standard = "".join(sorted(set(STANDARD_INCLUDE.findall(code))))
    return OPTIMISE + standard + TARGET + shrink(STANDARD_INCLUDE.sub("", code))


def bot_source(player: NetPlayer) -> str:
    """The player's net must be packable."""
    game, net, tuning = player.game, player.net, player.tuning
    if tuning.megabytes > MAX_MEGABYTES:
        raise UserError(f"A bot's megabytes is {tuning.megabytes}. Use at most {MAX_MEGABYTES}.")
    first, second = [*player.hidden, 0][:2]
    weights = net.layers["input_weight"]
    paired, step = paired_count(weights.size), best_step(weights)
    text = pack(flatten(load_inputs(game, net.encoder.name), net.layers), paired, step)
    constants = f"{tuning.c:g},{tuning.mean:g},{tuning.trust:g},{tuning.megabytes}"
    # Half of the first turn is left for starting up on a slow machine.
    times = f"{game.clock.first_ms / 2:g},{game.clock.turn_ms - game.clock.margin_ms:g}"
    return (
        f"// Made by pocketzero. The string at the end holds the weights of net {net.id}.\n"
        f"{engine_code(game, net.encoder.name)}"
        f"pz::Net<Game,{game.encoder(net.encoder.name).struct},{first},{second}>bot_net;\n"
        f'int main(){{bot_net.load(pz::unpacker(\nu"{text}",\n{paired},{step}));\n'
        f'pz::run_bot<Game>(bot_net,{{{constants}}},"{net.id}",{times});}}\n'
    )


def bot_length(game: Game, encoder: str, hidden: Sequence[int]) -> int:
    """At least the length of any bot with a net of this shape."""
    weights = packed_length(load_inputs(game, encoder), hidden)
    main = MAIN_ALLOWANCE + len(game.encoder(encoder).struct)
    return utf16_length(engine_code(game, encoder)) + main + weights


def widest_fit(game: Game, encoder: str, hidden: Sequence[int], limit: int) -> list[int]:
    """`hidden`, with its first layer narrowed as far as the limit demands."""
    for first in range(hidden[0], 0, -1):
        if bot_length(game, encoder, [first, *hidden[1:]]) <= limit:
            return [first, *hidden[1:]]
    smallest = bot_length(game, encoder, [1, *hidden[1:]])
    raise UserError(f"No bot fits export.limit={limit}. The smallest needs {smallest}.")
