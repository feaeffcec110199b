"""The commands that look at positions."""

from argparse import Namespace
from dataclasses import asdict

from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.rules.files import read_positions
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError
from pocketzero.pipeline.api.analysis import Analysis, analyse_each, position_after
from pocketzero.pipeline.cli.commands.shared import RESULTS, emit, stop_at_once_on_interrupt


def analyse(arguments: Namespace) -> None:
    stop_at_once_on_interrupt()
    game = find_game(arguments.game)
    positions = _positions(arguments, game)
    analyses = analyse_each(
        game, positions, arguments.player, arguments.evals, arguments.ms, arguments.threads
    )
    for analysis in analyses:
        record = asdict(analysis)
        if analysis.moves is None:
            del record["moves"]
        emit(arguments, record, _as_text(analysis))


def _as_text(analysis: Analysis) -> str:
    if analysis.result is not None:
        return f"the game is over: {RESULTS[analysis.result]}"
    proof = " (proven)" if analysis.proven else ""
    lines = [
        f"move {analysis.move}  value {analysis.value:+.3f}{proof}  "
        f"{analysis.evals:,} evaluations in {analysis.seconds:.3f} s"
    ]
    for one in analysis.moves or []:
        lines.append(f"  {one.move:4} value {one.value:+.3f}  probability {one.probability:6.1%}")
    return "\n".join(lines)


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
    if arguments.positions is None:
        return [position_after(game, arguments.moves, arguments.setup)]
    if arguments.setup is not None:
        raise UserError("--setup goes with --moves. A positions file names its own setups.")
    return read_positions(load_rules(game), arguments.positions)
