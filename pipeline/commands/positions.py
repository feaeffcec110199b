"""The commands that look at positions."""

import contextlib
import json
import time
from argparse import Namespace
from functools import partial

from pocketzero import UserError
from pocketzero.arena.lookup import find_player
from pocketzero.arena.players import BrainsPlayer, EngineSeat, with_threads
from pocketzero.engine.faults import located, position_line
from pocketzero.engine.game import Game, find_game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.player import Thought
from pocketzero.engine.rules import Position, load_rules
from pocketzero.pipeline.commands.shared import emit, limit_of, note, stop_at_once_on_interrupt
from pocketzero.pipeline.positions import read_positions, setup_text


def analyse(arguments: Namespace) -> None:
    stop_at_once_on_interrupt()
    game = find_game(arguments.game)
    positions, player = _positions(arguments, game), find_player(game, arguments.player)
    if arguments.threads:
        if shared := with_threads(player, arguments.threads):
            player = shared
        elif arguments.threads > 1:
            note(f"{player.label} has no search for threads to share, so it uses one.")
    if not isinstance(seat := player.seat(), EngineSeat):
        raise UserError(f"{player.label} gives no values. Analyse with a net or with mcts.")
    note(f"Player: {player.label}")
    for position in positions:
        began, result = time.perf_counter(), position.result
        seat.begin(seed=1)
        if result is None:
            with located(partial(position_line, position.setup, position.moves)):
                thought = seat.think(position, limit_of(arguments, game))
        else:
            thought = Thought("", -result if position.mover else result, True, 0)
        seconds = time.perf_counter() - began
        record = {"result": result, **thought._asdict(), "seconds": seconds}
        text = (
            f"move {thought.move}  value {thought.value:+.3f}{' (proven)' * thought.proven}  "
            f"{thought.evals:,} evaluations in {seconds:.3f} s"
            if result is None
            else f"the game is over: {('a draw', 'seat 0 won', 'seat 1 won')[result]}"
        )
        if isinstance(player, BrainsPlayer):
            record["moves"] = opinions = player.opinions(position)
            row = "\n  {move:4} value {value:+.3f}  probability {probability:6.1%}"
            text += "".join(row.format(**opinion) for opinion in opinions)
        emit(arguments, record | {"move": thought.move or None}, text)


def inputs(arguments: Namespace) -> None:
    game = find_game(arguments.game)
    encoder = load_inputs(game, arguments.encoder.lower())
    for position in _positions(arguments, game):
        active = encoder.active(position)
        text = f"{len(active)} of {encoder.size}: {' '.join(map(str, active))}"
        emit(arguments, {"size": encoder.size, "active": active}, text)


def perft(arguments: Namespace) -> None:
    stop_at_once_on_interrupt()
    for position in _positions(arguments, find_game(arguments.game)):
        leaves = position.perft(arguments.depth)
        emit(arguments, {"leaves": leaves}, " ".join(map(str, leaves)))


def _positions(arguments: Namespace, game: Game) -> list[Position]:
    rules = load_rules(game)
    if arguments.positions is not None:
        if arguments.setup is not None:
            raise UserError("--setup goes with --moves. A positions file names its own setups.")
        return read_positions(rules, arguments.positions)
    if arguments.setup is None and (setup := rules.deal(1)):
        note(f"With no --setup, the game starts from {setup}")
        return [rules.position(arguments.moves, setup)]
    with contextlib.suppress(ValueError, TypeError):  # JSON may be written in any order.
        if isinstance(given := json.loads(arguments.setup), dict):
            arguments.setup = setup_text(given)
    return [rules.position(arguments.moves, arguments.setup or "")]
