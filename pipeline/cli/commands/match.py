"""The `match` command."""

from argparse import Namespace
from dataclasses import asdict

from rich.console import Console
from rich.progress import Progress

from pocketzero.arena.results import MatchResult, describe, describe_seats
from pocketzero.pipeline.api import matches
from pocketzero.pipeline.cli.commands.shared import clean_up_on_signals, emit


def match(arguments: Namespace) -> None:
    clean_up_on_signals()
    sprt = arguments.elo or (matches.SPRT_ELO if arguments.sprt else None)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Playing", total=None)
        result = matches.match(
            arguments.game,
            arguments.a,
            arguments.b,
            arguments.games,
            arguments.ms,
            arguments.evals,
            seed=arguments.seed,
            sprt=sprt,
            openings=arguments.openings,
            odds=arguments.odds,
            judge=arguments.judge,
            save=arguments.save,
            cores=arguments.cores,
            cluster=arguments.cluster,
            on_progress=lambda played, most: bar.update(task, completed=played, total=most),
        )
    record = {key: value for key, value in asdict(result).items() if value is not None}
    emit(arguments, record, _as_text(result, sprt))


def _as_text(result: MatchResult, sprt: tuple[float, float] | None) -> str:
    lines = [
        f"A scored {describe(result)}",
        describe_seats(result),
        f"Elo {result.elo:+.0f} ({result.elo_low:+.0f} to {result.elo_high:+.0f}), "
        f"{result.distinct_games} distinct games",
        f"A took {result.a_ms:.2f} ms a move and forfeited {result.a_forfeits} games. "
        f"B took {result.b_ms:.2f} ms and forfeited {result.b_forfeits}.",
    ]
    if sprt:
        lines.append(f"Sequential test of {sprt[0]:+g} against {sprt[1]:+g} Elo: {result.sprt}")
    return "\n".join(lines)
