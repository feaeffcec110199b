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
from pocketzero.export.packing import TOPS, grid_of, pack, packed_length
from pocketzero.export.prune import without_dead_branches, without_struct, without_unused_functions
from pocketzero.export.shrink import render, tokenise

MAIN_ALLOWANCE = 290  # Characters for the first line and main(), less weights and struct name.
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
OWN_INCLUDE = re.compile(r'#\s*include\s*["<](pocketzero/\w+\.hpp)[">]')
STANDARD_INCLUDE = re.compile(r"#\s*include\s*<([a-z_]+|bits/stdc\+\+\.h)>")
NOT_IN_BOTS = ("#ifndef POCKETZERO_BOT", "#ifdef POCKETZERO_CHECK")
USED_BY_MAIN = ("load", "unpacker", "run_bot")


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


@cache
def engine_code(game: Game, encoder: str, two_layers: bool) -> str:
    """All of a bot but its first line and main(). The game's macros cannot reach the engine."""
    rules = _for_bots(game.header)
    for other in game.encoders.values():
        if other.struct != game.encoder(encoder).struct:
            rules = without_struct(rules, other.struct)
    names = [word for token in rules for word in re.findall(r"\w+", token)]
    own = [*filter(OWN_INCLUDE.match, rules), '#include "pocketzero/bot.hpp"']
    engine = without_dead_branches(
        _inlined(own, set()), names, ["Shared"] if two_layers else ["Shared", "Second"]
    )
    code = [*without_unused_functions(engine, [*names, *USED_BY_MAIN]), *rules]
    standard = sorted({f"#include<{m[1]}>" for m in map(STANDARD_INCLUDE.match, code) if m})
    rest = (t for t in code if not (OWN_INCLUDE.match(t) or STANDARD_INCLUDE.match(t)))
    return OPTIMISE + render(standard) + TARGET + render(rest)


def _for_bots(source: str) -> list[str]:
    """Its tokens, less the blocks for training and checking. One with an #else stays.

    POCKETZERO_BOT is never defined, so that keeps the branch that training uses.
    """
    kept: list[str] = []
    blocks: list[int | None] = []  # Where each open #if began, if it is to be dropped.
    for token in tokenise(source):
        directive = re.sub(r"^# ?", "#", token)
        if directive.startswith("#if"):
            blocks.append(len(kept) if directive in NOT_IN_BOTS else None)
        elif directive.startswith("#el") and blocks:
            blocks[-1] = None
        elif directive == "#endif" and blocks and (start := blocks.pop()) is not None:
            del kept[start:]
            continue
        if directive != "#pragma once":
            kept.append(token)
    return kept


def _inlined(tokens: list[str], included: set[str]) -> list[str]:
    whole: list[str] = []
    for token in tokens:
        if not (found := OWN_INCLUDE.match(token)):
            whole.append(token)
        elif found[1] not in included:
            included.add(found[1])
            whole += _inlined(_for_bots((INCLUDE / found[1]).read_text("utf-8")), included)
    return whole


def bot_source(player: NetPlayer) -> str:
    game, net, tuning = player.game, player.net, player.tuning
    if tuning.megabytes > MAX_MEGABYTES:
        raise UserError(f"A bot's megabytes is {tuning.megabytes}. Use at most {MAX_MEGABYTES}.")
    if tuning.threads > 1:
        raise UserError("A bot gets one core, so it cannot have threads.")
    first, second = [*player.hidden, 0][:2]
    weights = net.layers["input_weight"]
    step, top = grid_of(weights)
    text = pack(flatten(load_inputs(game, net.encoder.name), net.layers), weights.size)
    constants = f"{tuning.c:g},{tuning.mean:g},{tuning.trust:g},{tuning.megabytes}"
    # Half of the first turn is left for starting up on a slow machine.
    times = f"{game.clock.first_ms / 2:g},{game.clock.turn_ms - game.clock.margin_ms:g}"
    return (
        f"// Made by pocketzero. The string at the end holds the weights of net {net.id}.\n"
        f"{engine_code(game, net.encoder.name, bool(second))}"
        f"pz::Net<Game,{game.encoder(net.encoder.name).struct},{first},{second}>bot_net;\n"
        f'int main(){{bot_net.load(pz::unpacker(\nu"{text}",\n{weights.size},{step},{top}));\n'
        f'pz::run_bot<Game>(bot_net,{{{constants}}},"{net.id}",{times});}}\n'
    )


def bot_length(game: Game, encoder: str, hidden: Sequence[int], top: int) -> int:
    """At least the length of any bot with a net of this shape and precision."""
    weights = packed_length(load_inputs(game, encoder), hidden, top)
    main = MAIN_ALLOWANCE + len(game.encoder(encoder).struct)
    return utf16_length(engine_code(game, encoder, len(hidden) > 1)) + main + weights


def finest_fit(game: Game, encoder: str, hidden: Sequence[int], limit: int) -> int:
    """The most steps that the limit allows an input weight, or the fewest if none fit."""
    return next((top for top in TOPS if bot_length(game, encoder, hidden, top) <= limit), TOPS[-1])


def widest_fit(game: Game, encoder: str, hidden: Sequence[int], limit: int) -> list[int]:
    """`hidden`, with its first layer narrowed as far as the limit demands."""
    for first in range(hidden[0], 0, -1):
        if bot_length(game, encoder, [first, *hidden[1:]], TOPS[-1]) <= limit:
            return [first, *hidden[1:]]
    smallest = bot_length(game, encoder, [1, *hidden[1:]], TOPS[-1])
    raise UserError(f"No bot fits export.limit={limit}. The smallest needs {smallest}.")
