"""Prove a bot before it is written: its size, its values and its play."""

import os
import subprocess
from dataclasses import replace
from itertools import pairwise

from pocketzero import UserError
from pocketzero.arena.lookup import source_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import NetPlayer, RandomPlayer
from pocketzero.arena.programs import Late, ProgramPlayer
from pocketzero.engine.fingerprint import fixed_positions
from pocketzero.engine.game import Game
from pocketzero.engine.player import Limit
from pocketzero.engine.rules import load_rules
from pocketzero.engine.states import stack
from pocketzero.export.size import utf16_length
from pocketzero.export.source import bot_source

ATTEMPTS = 3  # CPU time is counted in ticks, so any program can seem late once.


def require_bot(game: Game, has_brains: bool = False) -> None:
    if not game.arena:
        raise UserError(f"There is no arena for {game.name}, so it has no bot to export.")
    if has_brains:
        raise UserError("A bot holds a value net and a search. Train with method=search for one.")


def verified_source(player: NetPlayer, limit: int) -> str:
    source = bot_source(player)
    if (length := utf16_length(source)) > limit:
        raise UserError(
            f"The bot would have {length:,} characters, and the limit is {limit:,}. "
            f"For a net that fits, give export.limit={limit} to `pocketzero distill` on its run, "
            "or to `pocketzero train` with from= this net."
        )
    bot = source_player(player.game, source, "bot.cpp")
    check_values(player, bot.command)
    _check_play(replace(bot, patient=True))
    return source


def check_values(player: NetPlayer, command: tuple[str, ...]) -> None:
    positions = fixed_positions(player.game)
    ends = [p for p, after in pairwise([*positions, positions[0]]) if not after.moves]
    done = subprocess.run(
        command,
        input="".join(f"{line}\n" for end in ends for line in (end.setup, *end.moves, "")),
        env=os.environ | {"POCKETZERO_VALUES": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    states = stack(load_rules(player.game), (p for p, after in pairwise(positions) if after.moves))
    if done.stdout.split() != [str(value) for value in player.network.values(states)]:
        raise UserError(
            f"The bot's values differ from the engine's (exit status {done.returncode})."
        )


def _check_play(bot: ProgramPlayer) -> None:
    """One game from each seat, on the arena's clock."""
    match = Match(bot.game, bot, RandomPlayer(bot.game), Limit())
    for attempt in range(1, ATTEMPTS + 1):
        faults = play_match(match, 2, attempt, on_threads(1)).forfeits(0)
        if not faults:
            return
        if attempt == ATTEMPTS or not all(isinstance(fault, Late) for fault in faults):
            raise UserError(f"The bot failed a game through the protocol. {faults[0]}")
