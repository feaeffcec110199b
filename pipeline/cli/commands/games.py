"""The commands about a game as a whole."""

from argparse import Namespace
from dataclasses import asdict

from pocketzero.engine.definition.game import find_game, game_names
from pocketzero.engine.rules.check import check_game as play_checked
from pocketzero.engine.rules.files import read_records
from pocketzero.engine.rules.positions import load_rules, setup_text
from pocketzero.engine.rules.transcripts import compare_transcript, sample_input
from pocketzero.errors import UserError
from pocketzero.pipeline.cli.commands.shared import emit, note, stop_at_once_on_interrupt
from pocketzero.pipeline.cli.new_game import new_game as write_new_game


def games(arguments: Namespace) -> None:
    for game in map(find_game, game_names()):
        encoders = list(game.encoders)
        turn_ms = game.clock.turn_ms if game.arena else None
        record = {"game": game.name, "title": game.title, "encoders": encoders, "turn_ms": turn_ms}
        pace = f"{turn_ms:g} ms a move" if game.arena else "with no arena"
        text = f"{game.name:12} {game.title}, {pace}. Inputs: {', '.join(encoders)}"
        emit(arguments, record, text)


def new_game(arguments: Namespace) -> None:
    print(write_new_game(arguments.name))


def check_game(arguments: Namespace) -> None:
    game = find_game(arguments.game)
    checked = play_checked(game, arguments.games, arguments.seconds, arguments.seed, sanitize=True)
    for remark in checked.notes:
        note(remark)
    record = {"games": checked.games, "plies": checked.plies}
    text = f"{game.name} kept every contract in {checked.games:,} games of {checked.plies:,} plies."
    if arguments.transcripts:
        rules = load_rules(game)
        turns = read_records(
            arguments.transcripts,
            "transcript",
            lambda line: compare_transcript(rules, line, setup_text(line.get("setup"))),
        )
        record |= {"transcripts": len(turns), "turns": sum(turns)}
        text += f"\nIt agrees with the referee in {len(turns):,} games of {sum(turns):,} turns."
    elif game.arena:
        note(sample_input(load_rules(game), arguments.seed))
    emit(arguments, record, text)


def bench(arguments: Namespace) -> None:
    from pocketzero.pipeline.bench.measurements import measurements

    stop_at_once_on_interrupt()
    if (arguments.player or arguments.rival) and not arguments.game:
        raise UserError("--player and --rival need a game.")
    measured = False
    for game in map(find_game, [arguments.game] if arguments.game else game_names()):
        for record in measurements(game, arguments.player, arguments.rival, arguments.only):
            emit(arguments, asdict(record), str(record))
            measured = True
    if not measured:
        raise UserError(
            "None of these measurements applies here. Those of a net need one, such as from "
            "--player, and the learner's take no game."
        )
