"""Assemble the engine, a game and a net into one C++ file."""

import re
from dataclasses import astuple
from functools import cache
from typing import NamedTuple

from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.sources import engine_sources
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import flatten, is_sparse
from pocketzero.errors import UserError
from pocketzero.export.blocks import for_bots, with_images
from pocketzero.export.constants import with_constants_written_out, without_assertions
from pocketzero.export.packing import checksum, pack
from pocketzero.export.prune import (
    pastes_tokens,
    without_dead_branches,
    without_struct,
    without_unused_functions,
    words_in,
)
from pocketzero.export.shrink import render, tokenise
from pocketzero.storage.seals import sealed

SIGNATURE = "// Made by pocketzero."
MAX_MEGABYTES = 400  # With an eighth more for pruning, the bot stays under 512 MB.

# An older standard gets this one error. The file's last line ends the #else.
STANDARD = (
    '#if __cplusplus<=201703\n#error "Compile this bot as C++20, with -std=gnu++20."\n#else\n'
)
# The arena passes no -O. This pragma must come before every include, or library calls stay calls.
# With fused multiplications, the search would differ from the engine's.
OPTIMISE = '#pragma GCC optimize("O3,inline,omit-frame-pointer,no-math-errno,fp-contract=off")\n'
# This one comes after the standard headers, which some versions of g++ cannot build under it.
# It defines no __AVX2__.
TARGET = """\
#if __x86_64__&&!__clang__
#pragma GCC target("avx2,fma,bmi,bmi2,popcnt,lzcnt")
#define POCKETZERO_AVX2
#endif
"""
OWN_INCLUDE = re.compile(r'#\s*include\s*["<](pocketzero/[\w/]+\.hpp)[">]')
STANDARD_INCLUDE = re.compile(r"#\s*include\s*<([a-z_]+|bits/stdc\+\+\.h)>")
SEARCHER = "pz::tree::Search<Game,decltype(bot_net)>"


class Use(NamedTuple):
    """What a file takes from the engine."""

    headers: tuple[str, ...]
    functions: tuple[str, ...]  # That it calls from outside them.


class Code(NamedTuple):
    """A file's code, in its order. The game's comes last, so its macros cannot reach the engine."""

    preamble: str  # The pragmas and the standard headers.
    engine: str
    game: str


BOT = Use(("bot.hpp", "search.hpp"), ("load", "intact", "run_bot", "unpack_book"))


@cache
def code_for(
    use: Use, game: Game, encoder: str, two_layers: bool, sparse: bool, has_book: bool = False
) -> Code:
    """Return the code that a file needs, with no comments or white space.

    A net with a `sparse` first layer calls `factors`, and a book `image`. Both may stand among the
    game's code for training.
    """
    if sparse or (has_book and pastes_tokens(tokenise(game.header))):
        rules = for_bots(game.header, keeps=lambda _: True)
    else:
        rules = with_images(game.header) if has_book else for_bots(game.header)
    is_prunable = not pastes_tokens(rules)
    if is_prunable:
        for other in game.encoders.values():
            if other.struct != game.encoder(encoder).struct:
                rules = without_struct(rules, other.struct)

    headers = [*use.headers]
    if sparse:
        headers.append("sparse.hpp")
    if has_book:
        headers.append("book.hpp")
    own = [*filter(OWN_INCLUDE.match, rules), *(f'#include "pocketzero/{h}"' for h in headers)]
    names = words_in(rules)
    engine = _inlined(own, set(), with_training="Meaning" in names)
    if is_prunable:
        false = [*([] if two_layers else ["Second"]), *([] if has_book else ["HasBook"])]
        engine = without_dead_branches(engine, names, false)
        unpacker = "unpack_sparse" if sparse else "unpack"
        engine = without_unused_functions(engine, [*names, *use.functions, unpacker])
    engine = with_constants_written_out(without_assertions(engine), rules)
    code = [*engine, *rules]
    standard = sorted({f"#include<{m[1]}>" for m in map(STANDARD_INCLUDE.match, code) if m})
    ours, theirs = (
        render(t for t in part if not (OWN_INCLUDE.match(t) or STANDARD_INCLUDE.match(t)))
        for part in (engine, rules)
    )
    return Code(STANDARD + OPTIMISE + render(standard) + TARGET, ours, theirs)


def _inlined(tokens: list[str], included: set[str], with_training: bool) -> list[str]:
    """Replace each include of an engine header with its tokens, unless it is in `included`."""
    whole: list[str] = []
    for token in tokens:
        if not (found := OWN_INCLUDE.match(token)):
            whole.append(token)
        elif found[1] not in included:
            included.add(found[1])
            # A game's code for training may use that of game.hpp.
            needed = with_training and found[1] == "pocketzero/game.hpp"
            source = engine_sources()[found[1]]
            header = for_bots(source, keeps=lambda _: True) if needed else for_bots(source)
            whole += _inlined(header, included, with_training)
    return whole


def bot_source(player: SearchPlayer) -> str:
    """Return the player's bot as one sealed C++ file, without verifying it."""
    game, net, tuning = player.game, player.net, player.tuning
    if tuning.megabytes > MAX_MEGABYTES:
        raise UserError(f"A bot's megabytes is {tuning.megabytes}. Use at most {MAX_MEGABYTES}.")
    if tuning.threads > 1:
        raise UserError("A bot gets one core, so it cannot have threads.")
    constants = ",".join(map(repr, astuple(tuning)))
    # Half of the first turn is left for a slow or busy machine.
    times = f"{game.clock.first_ms / 2:g},{game.clock.thinking_ms:g}"
    has_book = bool(net.book)
    book = f"pz::unpack_book<Game>({_checked(player.book.packed())})" if has_book else "0"
    two_layers = len(player.hidden) > 1
    code = code_for(BOT, game, net.encoder.name, two_layers, is_sparse(net.layers), has_book)
    return sealed(
        f"{SIGNATURE} The first string in main holds the weights of net {net.id}.\n"
        f"{''.join(code)}{net_type(player)}bot_net;\n"
        f"int main(){{bot_net.load({loader(player)});\n"
        f"pz::run_bot<Game,{SEARCHER},{int(has_book)}>"
        f'(bot_net,{book},{{{constants}}},"{net.id}",{times});}}\n'
        "#endif\n"
    )


def net_type(player: SearchPlayer) -> str:
    """Return the C++ type of the player's net."""
    second = player.hidden[1] if len(player.hidden) > 1 else 0
    return f"pz::Net<Game,{_struct(player)},{player.hidden[0]},{second}>"


def loader(player: SearchPlayer) -> str:
    """Return C++ for the function that gives Net::load the packed numbers."""
    net = player.net
    inputs = load_inputs(player.game, net.encoder.name)
    flatten(inputs, player.hidden, net.layers)  # Raises if a tensor has the wrong shape.
    unpack = "unpack"
    if is_sparse(net.layers):
        unpack = f"unpack_sparse<{_struct(player)},{player.hidden[0]}>"
    numbers = f"pz::{unpack}({_checked(pack(net.layers))})"
    return f"[numbers={numbers},i=0]()mutable{{return numbers[i++];}}"


def _struct(player: SearchPlayer) -> str:
    return player.game.encoder(player.net.encoder.name).struct


def _checked(text: str) -> str:
    """Return C++ for packed text, which the bot compares with its checksum."""
    return f'pz::intact(\nu"{text}"\n,{len(text)},{checksum(text)})'
