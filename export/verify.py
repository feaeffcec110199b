"""Prove a bot before it is written: its size, its values, its book, its search and its play."""

import os
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from pocketzero.arena.lookup import source_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import NetPlayer, RandomPlayer, SearchPlayer
from pocketzero.arena.programs import Late, ProgramPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.faults import located, position_line
from pocketzero.engine.nets.fingerprint import fixed_positions
from pocketzero.engine.nets.layers import VALUE_SCALE, is_sparse
from pocketzero.engine.nets.sparse import SparseLayer, changed_factors
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.errors import UserError
from pocketzero.export.size import utf16_length
from pocketzero.export.source import bot_source

ATTEMPTS = 3  # Tries at the play check. A virtual machine can hold any program up once.
PATIENCE = 60  # Seconds for all of a bot's answers.
SEARCHED_GAMES = 3  # The most games in which the bot's search is compared with the engine's.
SEARCHED_PLIES = 60  # The most plies compared in each game.
BOOK_LINES = 100  # The most lines compared in each of a book's trees.
EVALS = 3000  # Evaluations in each compared search.
MEGABYTES = 1  # The compared searches' memory, as in bot.hpp. So small a tree is pruned often.


def require_arena(game: Game) -> None:
    if not game.arena:
        raise UserError(f"There is no arena for {game.name}, so it has no bot to export.")


def bot_player(player: NetPlayer) -> SearchPlayer:
    """Return the player, or raise UserError if a bot cannot hold it."""
    if not isinstance(player, SearchPlayer):
        raise UserError("A bot holds a value net and a search. Train with method=search for one.")
    return player


def verified_source(player: SearchPlayer, limit: int) -> str:
    """Return the bot's source. Raise UserError if its size, values, search or play is wrong."""
    source = bot_source(player)
    length = utf16_length(source)
    if length > limit:
        raise too_long("bot", length, limit, bot_limit=limit)
    require_same_factors(player)
    bot = source_player(player.game, source, "bot.cpp")
    check_values(player, bot.command)
    check_search(player, bot.command)
    _check_play(replace(bot, patient=True))
    return source


def too_long(kind: str, length: int, limit: int, bot_limit: int) -> UserError:
    """Return the error for a file over its limit. A student of `bot_limit` would fit it."""
    return UserError(
        f"The {kind} would have {length:,} characters, and the limit is {limit:,}. "
        f"For a net that fits, give export.limit={bot_limit} to `pocketzero distill` on its run, "
        "or to `pocketzero train` with from= this net."
    )


def require_same_factors(player: SearchPlayer) -> None:
    """Raise UserError if the game's present factors would not rebuild a sparse first layer."""
    layers = player.net.layers
    if is_sparse(layers):
        inputs = player.network.inputs
        if (SparseLayer.stored_in(layers).input_weight(inputs) != layers["input_weight"]).any():
            raise changed_factors(inputs)


def check_values(player: SearchPlayer, command: tuple[str, ...]) -> None:
    """Require the engine's value and book moves along the fixed games and the book's lines."""
    games = [*_fixed_games(player.game), *_book_lines(player)]
    positions = [position for game in games for position in game[:-1]]
    values = player.network.values(stack(load_rules(player.game), positions))
    answers = [answer.split("\t") for answer in _answers(command, games, evals=0)]
    if [answer[-1] for answer in answers] != [str(value) for value in values]:
        raise UserError("The bot's values differ from the engine's.")
    for position, (*moves, _) in zip(positions, answers, strict=True):
        if set(moves) != set(player.book_moves(position)):
            place = position_line(position.setup, position.moves)
            raise UserError(f"The bot's book differs from the engine's in {place}.")


def check_search(player: SearchPlayer, command: tuple[str, ...]) -> None:
    """Require the engine's move, value and evaluation count in a fixed search of each position.

    Both follow some of the fixed games, and keep their trees from move to move.
    """
    games = [game[: SEARCHED_PLIES + 1] for game in _fixed_games(player.game)[:SEARCHED_GAMES]]
    answers = iter(_answers(command, games, EVALS))
    small = replace(player, tuning=replace(player.tuning, megabytes=MEGABYTES))
    for game in games:
        seat = small.seat()
        for position in game[:-1]:
            with located(partial(position_line, position.setup, position.moves)):
                thought = seat.think(position, Limit(evals=EVALS))
            expected = f"{round(thought.value * VALUE_SCALE)} {thought.evals} {thought.move}"
            answer = next(answers, "nothing").rpartition("\t")[2]
            if answer != expected:
                place = position_line(position.setup, position.moves)
                raise UserError(
                    f"The bot's search differs from the engine's in {place}. As its value, "
                    f"evaluations and move it gives {answer}, and the engine {expected}. Does "
                    "`#ifndef POCKETZERO_BOT` hide a member that the search uses?"
                )


def _fixed_games(game: Game) -> list[list[Position]]:
    positions = fixed_positions(game)
    starts = [index for index, position in enumerate(positions) if not position.moves]
    return [positions[start:end] for start, end in pairwise([*starts, len(positions)])]


def _book_lines(player: SearchPlayer) -> list[list[Position]]:
    """Return the positions along some lines of each of the book's trees, evenly spread."""
    lines = []
    for tree in player.net.book:
        stride = len(tree.moves) // BOOK_LINES + 1
        path = [load_rules(player.game).position(setup=tree.setup)]
        for index, (ply, move) in enumerate(zip(tree.plies, tree.moves, strict=True)):
            path[ply + 1 :] = [path[ply].play(move)]
            if index % stride == 0:
                lines.append(list(path))
    return lines


def _answers(command: tuple[str, ...], games: Sequence[list[Position]], evals: int) -> list[str]:
    """Return the bot's line for each position but a game's last. bot.hpp has the format."""
    lines = (line for game in games for line in (game[-1].setup, *game[-1].moves, ""))
    try:
        done = subprocess.run(
            command,
            input="".join(f"{line}\n" for line in lines),
            env=os.environ | {"POCKETZERO_VERIFY": str(evals)},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PATIENCE,
        )
    except subprocess.TimeoutExpired as error:
        raise UserError(f"The bot hangs: it gave no answers within {PATIENCE} seconds.") from error
    if done.returncode:
        raise UserError(f"The bot ended with exit status {done.returncode}. {done.stderr[:300]}")
    return done.stdout.splitlines()


def _check_play(bot: ProgramPlayer) -> None:
    """Play one game from each seat, on the arena's clock."""
    match = Match(bot.game, bot, RandomPlayer(bot.game), Limit())
    for attempt in range(1, ATTEMPTS + 1):
        faults = play_match(match, games=2, seed=attempt, runner=on_threads(1)).forfeits(side=0)
        if not faults:
            return
        if attempt == ATTEMPTS or not all(isinstance(fault, Late) for fault in faults):
            raise UserError(f"The bot failed a game through the protocol. {faults[0]}")
