"""Assemble the engine, a game and a net into one C++ file."""

import re
from functools import cache

from pocketzero import UserError
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.compiler import INCLUDE
from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.layers import flatten
from pocketzero.export.packing import pack
from pocketzero.export.prune import without_dead_branches, without_struct, without_unused_functions
from pocketzero.export.shrink import render, tokenise

SIGNATURE = "// Made by pocketzero."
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
SILENCER = tokenise("[[maybe_unused]]")  # It only silences warnings, which a bot can spare.
USED_BY_MAIN = ("load", "unpack", "run_bot")


@cache
def code_parts(game: Game, encoder: str, two_layers: bool) -> tuple[str, str]:
    """The engine's code, and then the game's, whose macros so cannot reach the engine."""
    rules = _for_bots(game.header)
    for other in game.encoders.values():
        if other.struct != game.encoder(encoder).struct:
            rules = without_struct(rules, other.struct)
    names = [word for token in rules for word in re.findall(r"\w+", token)]
    own = [*filter(OWN_INCLUDE.match, rules), '#include "pocketzero/bot.hpp"']
    engine = without_dead_branches(
        _inlined(own, set()), names, ["Shared"] if two_layers else ["Shared", "Second"]
    )
    engine = without_unused_functions(engine, [*names, *USED_BY_MAIN])
    code = [*engine, *rules]
    standard = sorted({f"#include<{m[1]}>" for m in map(STANDARD_INCLUDE.match, code) if m})
    ours, theirs = (
        render(t for t in part if not (OWN_INCLUDE.match(t) or STANDARD_INCLUDE.match(t)))
        for part in (engine, rules)
    )
    return OPTIMISE + render(standard) + TARGET + ours, theirs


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
        if kept[-len(SILENCER) :] == SILENCER:
            del kept[-len(SILENCER) :]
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
    flatten(load_inputs(game, net.encoder.name), net.layers)  # It refuses a net that misfits.
    constants = f"{tuning.c:g},{tuning.mean:g},{tuning.trust:g},{tuning.megabytes}"
    # Half of the first turn is left for starting up on a slow machine.
    times = f"{game.clock.first_ms / 2:g},{game.clock.thinking_ms:g}"
    return (
        f"{SIGNATURE} The string at the end holds the weights of net {net.id}.\n"
        f"{''.join(code_parts(game, net.encoder.name, bool(second)))}"
        f"pz::Net<Game,{game.encoder(net.encoder.name).struct},{first},{second}>bot_net;\n"
        f'int main(){{bot_net.load([numbers=pz::unpack(\nu"{pack(net.layers)}"\n'
        "),i=0]()mutable{return numbers[i++];});\n"
        f'pz::run_bot<Game>(bot_net,{{{constants}}},"{net.id}",{times});}}\n'
    )
