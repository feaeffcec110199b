"""Assemble the engine, a game and a net into one C++ file."""

import re
from dataclasses import astuple
from functools import cache

from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.sources import engine_sources
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import flatten, is_sparse
from pocketzero.errors import UserError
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
FOR_TRAINING, FOR_CHECKING = "#ifndef POCKETZERO_BOT", "#ifdef POCKETZERO_CHECK"
SILENCER = tokenise("[[maybe_unused]]")  # It only silences warnings, which a bot can spare.
HEADERS = ("bot.hpp", "search.hpp")
SEARCHER = "pz::tree::Search<Game,decltype(bot_net)>"
USED_BY_MAIN = ("load", "intact", "run_bot")


@cache
def code_parts(game: Game, encoder: str, two_layers: bool, sparse: bool = False) -> tuple[str, str]:
    """Return the engine's code and the game's code.

    The game's comes second in a bot, so that its macros cannot reach the engine. A bot with a
    `sparse` first layer calls `factors`, so it keeps the game's code for training.
    """
    rules = _for_bots(game.header, with_training=sparse)
    own = [
        *filter(OWN_INCLUDE.match, rules),
        *(f'#include "pocketzero/{name}"' for name in HEADERS),
    ]
    if sparse:
        own.append('#include "pocketzero/sparse.hpp"')
    engine = _inlined(own, set(), with_training=sparse)
    if not pastes_tokens(rules):
        for other in game.encoders.values():
            if other.struct != game.encoder(encoder).struct:
                rules = without_struct(rules, other.struct)
        names = words_in(rules)
        false = [] if two_layers else ["Second"]
        engine = without_dead_branches(engine, names, false)
        unpacker = "unpack_sparse" if sparse else "unpack"
        engine = without_unused_functions(engine, [*names, *USED_BY_MAIN, unpacker])
    engine = with_constants_written_out(without_assertions(engine), rules)
    code = [*engine, *rules]
    standard = sorted({f"#include<{m[1]}>" for m in map(STANDARD_INCLUDE.match, code) if m})
    ours, theirs = (
        render(t for t in part if not (OWN_INCLUDE.match(t) or STANDARD_INCLUDE.match(t)))
        for part in (engine, rules)
    )
    return STANDARD + OPTIMISE + render(standard) + TARGET + ours, theirs


def _for_bots(source: str, with_training: bool = False) -> list[str]:
    """Return the tokens of `source`, less its blocks for checking and for training.

    `with_training` keeps the blocks for training. A block with an #else always stays:
    POCKETZERO_BOT is never defined, so the bot takes the branch that training uses.
    """
    dropped = [FOR_CHECKING] if with_training else [FOR_CHECKING, FOR_TRAINING]
    kept: list[str] = []
    blocks: list[int | None] = []  # Where each open #if began, if it is to be dropped.
    for token in tokenise(source):
        directive = re.sub(r"^# ?", "#", token)
        if directive.startswith("#if"):
            blocks.append(len(kept) if directive in dropped else None)
        elif directive.startswith("#el") and blocks:
            blocks[-1] = None
        elif directive == "#endif" and blocks:
            start = blocks.pop()
            if start is not None:
                del kept[start:]
                continue
        if directive != "#pragma once":
            kept.append(token)
        if kept[-len(SILENCER) :] == SILENCER:
            del kept[-len(SILENCER) :]
    return kept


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
            header = _for_bots(engine_sources()[found[1]], needed)
            whole += _inlined(header, included, with_training)
    return whole


def bot_source(player: SearchPlayer) -> str:
    """Return the player's bot as one sealed C++ file, without verifying it."""
    game, net, tuning = player.game, player.net, player.tuning
    if tuning.megabytes > MAX_MEGABYTES:
        raise UserError(f"A bot's megabytes is {tuning.megabytes}. Use at most {MAX_MEGABYTES}.")
    if tuning.threads > 1:
        raise UserError("A bot gets one core, so it cannot have threads.")
    first = player.hidden[0]
    second = player.hidden[1] if len(player.hidden) > 1 else 0
    inputs = load_inputs(game, net.encoder.name)
    flatten(inputs, player.hidden, net.layers)  # Raises if a tensor has the wrong shape.
    constants = ",".join(map(repr, astuple(tuning)))
    # Half of the first turn is left for a slow or busy machine.
    times = f"{game.clock.first_ms / 2:g},{game.clock.thinking_ms:g}"
    struct = game.encoder(net.encoder.name).struct
    sparse = is_sparse(net.layers)
    weights = pack(net.layers)
    unpack = f"unpack_sparse<{struct},{first}>" if sparse else "unpack"
    return sealed(
        f"{SIGNATURE} The string at the end holds the weights of net {net.id}.\n"
        f"{''.join(code_parts(game, net.encoder.name, bool(second), sparse))}"
        f"pz::Net<Game,{struct},{first},{second}>bot_net;\n"
        f"int main(){{bot_net.load([numbers=pz::{unpack}(pz::intact(\n"
        f'u"{weights}"\n'
        f",{len(weights)},{checksum(weights)})),i=0]()mutable{{return numbers[i++];}});\n"
        f'pz::run_bot<Game,{SEARCHER}>(bot_net,{{{constants}}},"{net.id}",{times});}}\n'
        "#endif\n"
    )
