"""What each command does with its arguments, and what it prints."""

import contextlib
import json
import signal
import sys
import time
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from pocketzero import UserError
from pocketzero.arena.lookup import find_net_player, find_player
from pocketzero.arena.match import Match, available_cores, on_threads, play_match
from pocketzero.arena.players import BrainsPlayer, EngineSeat, NetPlayer
from pocketzero.arena.results import caveats, describe, describe_seats
from pocketzero.arena.statistics import SequentialTest
from pocketzero.engine.check import check_game as play_checked
from pocketzero.engine.game import Game, find_game, game_names
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.player import Limit, Thought
from pocketzero.engine.rules import Position, load_rules
from pocketzero.engine.transcripts import compare_transcript
from pocketzero.export.size import characters, describe_characters, utf16_length
from pocketzero.export.verify import require_bot, verified_source
from pocketzero.pipeline import store
from pocketzero.pipeline.new_game import new_game as write_new_game
from pocketzero.pipeline.positions import read_positions, read_records, setup_text
from pocketzero.storage import run
from pocketzero.storage.folder import Folder


def train(arguments: Namespace) -> None:
    if _listed_settings(arguments):
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if arguments.multirun:
        from pocketzero.pipeline.sweep import sweep

        sweep(arguments.overrides)
    else:
        from pocketzero.pipeline.train import train as train_run

        _conclude(train_run(arguments.overrides, arguments.started))


def distill(arguments: Namespace) -> None:
    if not _listed_settings(arguments):
        from pocketzero.pipeline.distill import distill as distill_run

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        _conclude(distill_run(arguments.overrides))


def export(arguments: Namespace) -> None:
    target = Path(arguments.output).expanduser()
    if target.is_dir():
        raise UserError(f"{target} is a folder. Name a file, such as {target / run.BOT}.")
    require_bot(game := find_game(arguments.game))
    player = find_net_player(game, arguments.player)
    require_bot(game, player.net.has_brains)
    _note(f"Exporting {player.label}")
    source = verified_source(player, arguments.limit)
    Folder.local(target.parent).write(target.name, source.encode())
    print(f"{target}: {utf16_length(source):,} of {arguments.limit:,} characters, verified")
    print(describe_characters(characters(player)))


def match(arguments: Namespace) -> None:
    game = find_game(arguments.game)
    a, b = find_player(game, arguments.a), find_player(game, arguments.b)
    limit = _limit(arguments, game)
    if a.outside or b.outside:
        if arguments.evals:
            raise UserError("An outside program cannot be held to --evals. Use --ms.")
        # With no --ms, two programs keep their own clocks, the longer first turn included.
        limit = Limit() if a.outside and b.outside and not arguments.ms else limit
    _note(f"A: {a.label}\nB: {b.label}")
    test = SequentialTest(0, 10) if arguments.sprt else None
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Playing", total=arguments.games)
        runner = on_threads(arguments.cores or available_cores(), lambda: bar.advance(task, 2))
        result = play_match(Match(game, a, b, limit), arguments.games, arguments.seed, runner, test)
    for side, name in enumerate("AB"):
        for reason, games in Counter(map(str, result.forfeits(side))).most_common(5):
            _note(f"{name}, in {games} games: {reason}")
    figures: dict[str, Any] = result.figures()
    for caveat in caveats(figures):
        _note(caveat)
    text = (
        f"A scored {describe(figures)}\n{describe_seats(figures)}\n"
        "Elo {elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f}), {distinct_games} distinct games, "
        "{a_ms:.2f} ms a move for A and {b_ms:.2f} for B".format(**figures)
    )
    if test:
        verdicts = {True: "A is stronger", False: "A is not stronger", None: "undecided"}
        figures["sprt"] = verdicts[test.verdict(result.samples)]
        text += f"\nSequential test: {figures['sprt']}"
    _emit(arguments, figures, text)


def analyse(arguments: Namespace) -> None:
    _stop_at_once_on_interrupt()
    game = find_game(arguments.game)
    positions, player = _positions(arguments, game), find_player(game, arguments.player)
    if arguments.threads:
        if type(player) is NetPlayer:
            player = replace(player, tuning=replace(player.tuning, threads=arguments.threads))
        elif arguments.threads > 1:
            _note(f"{player.label} has no search for threads to share, so it uses one.")
    if not isinstance(seat := player.seat(), EngineSeat):
        raise UserError(f"{player.label} gives no values. Analyse with a net or with mcts.")
    _note(f"Player: {player.label}")
    for position in positions:
        began, result = time.perf_counter(), position.result
        seat.begin(seed=1)
        if result is None:
            thought = seat.think(position, _limit(arguments, game))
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
        _emit(arguments, record | {"move": thought.move or None}, text)


def inputs(arguments: Namespace) -> None:
    game = find_game(arguments.game)
    encoder = load_inputs(game, arguments.encoder.lower())
    for position in _positions(arguments, game):
        active = encoder.active(position)
        text = f"{len(active)} of {encoder.size}: {' '.join(map(str, active))}"
        _emit(arguments, {"size": encoder.size, "active": active}, text)


def perft(arguments: Namespace) -> None:
    _stop_at_once_on_interrupt()
    for position in _positions(arguments, find_game(arguments.game)):
        leaves = position.perft(arguments.depth)
        _emit(arguments, {"leaves": leaves}, " ".join(map(str, leaves)))


def bench(arguments: Namespace) -> None:
    from pocketzero.engine.timing import describe as describe_speed
    from pocketzero.pipeline.bench import measurements

    _stop_at_once_on_interrupt()
    if (arguments.player or arguments.rival) and not arguments.game:
        raise UserError("--player and --rival need a game.")
    for name in [arguments.game] if arguments.game else game_names():
        for record in measurements(
            find_game(name), arguments.player, arguments.rival, arguments.only
        ):
            _emit(arguments, record, describe_speed(record))


def games(arguments: Namespace) -> None:
    for game in map(find_game, game_names()):
        encoders, turn_ms = list(game.encoders), game.clock.turn_ms if game.arena else None
        record = {"game": game.name, "title": game.title, "encoders": encoders, "turn_ms": turn_ms}
        pace = f"{turn_ms:g} ms a move" if game.arena else "with no arena"
        text = f"{game.name:12} {game.title}, {pace}. Inputs: {', '.join(encoders)}"
        _emit(arguments, record, text)


def new_game(arguments: Namespace) -> None:
    print(write_new_game(arguments.name))


def check_game(arguments: Namespace) -> None:
    game = find_game(arguments.game)
    checked = play_checked(game, arguments.games, arguments.seconds, arguments.seed, sanitize=True)
    record = checked._asdict()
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
    _emit(arguments, record, text)


def ui(arguments: Namespace) -> None:
    store.serve(arguments.uri, arguments.port)


def _stop_at_once_on_interrupt() -> None:
    """Python's own handler would wait for the engine's call to return."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _listed_settings(arguments: Namespace) -> bool:
    if arguments.settings:
        from pocketzero.conf.compose import configure, to_yaml

        print(to_yaml(configure(arguments.overrides)), end="")
    return bool(arguments.settings)


def _conclude(folder: Folder) -> None:
    summary = folder.read_json(run.SUMMARY)
    strength = summary["strength"]
    if "bot" not in summary:
        print(
            f"The teacher is {folder.at(run.TEACHER)}.\nAgainst {strength['opponent']} it scored "
            f"{describe(strength)}.\n{describe_seats(strength)}"
        )
        return
    print(
        f"The bot is {folder.at(run.BOT)} "
        f"({summary['bot']['characters']:,} of {summary['limit']:,} characters).\n"
        f"Against {strength['opponent']} at {strength['ms']:g} ms a move it scored "
        f"{describe(strength)}."
    )
    if strength["b_ms"] > 2 * strength["ms"]:
        print(f"That opponent keeps its own clock, and took {strength['b_ms']:.0f} ms a move.")
    for caveat in caveats(strength):
        print(caveat)


def _positions(arguments: Namespace, game: Game) -> list[Position]:
    rules = load_rules(game)
    if arguments.positions is not None:
        if arguments.setup is not None:
            raise UserError("--setup goes with --moves. A positions file names its own setups.")
        return read_positions(rules, arguments.positions)
    if arguments.setup is None and (setup := rules.deal(1)):
        _note(f"With no --setup, the game starts from {setup}")
        return [rules.position(arguments.moves, setup)]
    with contextlib.suppress(ValueError, TypeError):  # JSON may be written in any order.
        if isinstance(given := json.loads(arguments.setup), dict):
            arguments.setup = setup_text(given)
    return [rules.position(arguments.moves, arguments.setup or "")]


def _limit(arguments: Namespace, game: Game) -> Limit:
    """By default, as long as a bot thinks in the arena."""
    if arguments.evals:
        return Limit(evals=arguments.evals)
    return Limit(ms=arguments.ms or game.clock.turn_ms - game.clock.margin_ms)


def _emit(arguments: Namespace, record: dict[str, Any], text: str) -> None:
    print(json.dumps(record) if arguments.json else text, flush=True)


def _note(text: str) -> None:
    print(text, file=sys.stderr)
