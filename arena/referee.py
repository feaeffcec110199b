"""One game between two programs, judged and logged as league tools expect of a referee."""

import time
from collections.abc import Sequence
from typing import Any

from pocketzero.arena.programs import ProgramSeat
from pocketzero.arena.seats import Forfeit
from pocketzero.engine.definition.game import Game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules

FORFEIT = -1  # The score of a program that forfeits. A win is 1, and a fair loss or a draw 0.


def referee_game(game: Game, commands: Sequence[tuple[str, ...]], seed: int) -> dict[str, Any]:
    """Play one game and return its log. The seed sets only the deal, so swapped games share it."""
    rules = load_rules(game)
    position = rules.position(setup=rules.deal(seed % 2**64))
    seats = [ProgramSeat(command, game.clock) for command in commands]
    turn_ms: tuple[list[float], ...] = [], []
    forfeit = None
    try:
        while not position.over:
            mover = position.mover
            began = time.perf_counter()
            position = seats[mover].move(position, Limit())
            turn_ms[mover].append(round(1000 * (time.perf_counter() - began), 1))
        scores = [1 if position.result == win else 0 for win in (1, -1)]
    except (Forfeit, OSError) as error:
        reason = str(error) if isinstance(error, Forfeit) else f"It cannot be run: {error}."
        forfeit = {"seat": position.mover, "reason": reason}
        scores = [FORFEIT if seat == position.mover else 1 for seat in (0, 1)]
    finally:
        for seat in seats:
            seat.end()
    errors = ([turn.decode(errors="replace") for turn in seat.errors] for seat in seats)
    return {
        "game": game.name,
        "seed": seed,
        "setup": position.setup or None,
        "moves": position.moves,
        "result": position.result,
        "forfeit": forfeit,
        "scores": dict(zip("01", scores, strict=True)),
        "errors": dict(zip("01", errors, strict=True)),
        "ms": dict(zip("01", turn_ms, strict=True)),
    }
