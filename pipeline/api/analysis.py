"""`analyse`: search a position, and give the best move and its value."""

import contextlib
import json
import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from pocketzero.arena.lookup import find_player
from pocketzero.arena.players import EngineSeat, Opinion, QPlayer, with_threads
from pocketzero.arena.seats import Player
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.faults import located, position_line, watched
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import IllegalMove, Position, load_rules, setup_text
from pocketzero.errors import UserError
from pocketzero.pipeline.api.arguments import (
    Name,
    file_errors,
    limit_of,
    load_game,
    text_of,
    whole_number,
)

Setup = str | Mapping[str, object]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Analysis:
    """What a player found in one position."""

    result: int | None  # 1, 0 or -1 for seat 0 if the game is over.
    move: str | None  # None if the game is over.
    value: float  # For the mover, from -1 to 1.
    proven: bool
    evals: int
    seconds: float
    moves: list[Opinion] | None = None  # From Q-networks: each move, the best first.


@file_errors()
def analyse(
    game: Game | Name,
    moves: Sequence[str | int] = (),
    player: Name = "teacher",
    evals: int | None = None,
    ms: float | None = None,
    *,
    setup: Setup | None = None,
    threads: int | None = None,
) -> Analysis:
    """Search the position after these moves. A game with a random setup takes it as `setup`."""
    game = load_game(game)
    position = position_after(game, moves, setup)
    return next(analyse_each(game, [position], player, evals, ms, threads))


def position_after(game: Game, moves: Sequence[str | int], setup: Setup | None) -> Position:
    """Play the moves from the start. With no setup where one is needed, deal one and log it."""
    if isinstance(moves, str) or not isinstance(moves, Iterable):
        raise UserError(f'moves needs a list, such as ["4", "3"], not {moves!r}.')
    rules = load_rules(game)
    if setup is None:
        setup = rules.deal(1)
        if setup:
            logger.info(f"With no setup given, the game starts from {setup}")
    elif isinstance(setup, str):
        with contextlib.suppress(ValueError):  # JSON may be written in any order.
            parsed = json.loads(setup)
            if isinstance(parsed, dict):
                setup = parsed
    return reduce(_play_step_or_turn, map(str, moves), rules.position(setup=setup_text(setup)))


def _play_step_or_turn(position: Position, text: str) -> Position:
    """Play one move, or all the steps of a turn as a bot prints them."""
    with contextlib.suppress(IllegalMove):
        after = position.play_reply(text)
        if len(after.moves) > len(position.moves) + 1:
            return after
    return position.play(text)


def analyse_each(
    game: Game,
    positions: Iterable[Position],
    player: Name,
    evals: int | None,
    ms: float | None,
    threads: int | None,
) -> Iterator[Analysis]:
    """Yield an analysis of each position, all by the same player."""
    limit = limit_of(game, ms, evals)
    analyst = find_player(game, text_of(player, "player"))
    if threads is not None:
        if shared := with_threads(analyst, whole_number(threads, "threads")):
            analyst = shared
        elif threads > 1:
            logger.warning(f"{analyst.label} has no search for threads to share, so it uses one.")
    seat = analyst.seat()
    if not isinstance(seat, EngineSeat):
        raise UserError(f"{analyst.label} gives no values. Analyse with a net or with mcts.")
    logger.info(f"Player: {analyst.label}")
    for position in positions:
        yield watched(partial(_analyse, analyst, seat, position, limit))


def _analyse(player: Player, seat: EngineSeat, position: Position, limit: Limit) -> Analysis:
    opinions = player.opinions(position) if isinstance(player, QPlayer) else None
    result = position.result
    if result is not None:
        value = -result if position.mover else result
        return Analysis(result, None, value, proven=True, evals=0, seconds=0, moves=opinions)
    began = time.perf_counter()
    seat.begin(seed=1)
    with located(partial(position_line, position.setup, position.moves)):
        move, value_found, proven, evals = seat.think(position, limit)
    return Analysis(None, move, value_found, proven, evals, time.perf_counter() - began, opinions)
