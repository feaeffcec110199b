"""The `match` command."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from rich.console import Console
from rich.progress import Progress

from pocketzero import UserError
from pocketzero.actors.start import cluster_address, connected
from pocketzero.arena.lookup import find_net_player, find_player
from pocketzero.arena.match import Match, Runner, Watcher, on_threads, play_match
from pocketzero.arena.results import Pair, Result, caveats, describe, describe_seats
from pocketzero.arena.statistics import SequentialTest
from pocketzero.cores import available_cores
from pocketzero.engine.game import find_game
from pocketzero.engine.player import Limit
from pocketzero.pipeline.commands.shared import clean_up_on_signals, emit, limit_of, note

GAMES, SPRT_GAMES = 100, 40_000
JOBS_PER_CORE = 4  # On a cluster, so that no core waits long for the last one.
VERDICTS = {True: "A is stronger", False: "A is not stronger", None: "undecided"}


def match(arguments: Namespace) -> None:
    clean_up_on_signals()
    contest, test = _match(arguments), _test(arguments)
    games = arguments.games or (SPRT_GAMES if test else GAMES)
    with ExitStack() as stack:
        watchers = [stack.enter_context(_saving(arguments, contest))] if arguments.save else []
        note(f"A: {contest.a.label}\nB: {contest.b.label}")
        if contest.judge:
            note(f"Level openings by: {contest.judge.label}")
        watchers.append(stack.enter_context(_counting(games)))
        runner = stack.enter_context(_runner(arguments, watchers))
        result = play_match(contest, games, arguments.seed, runner, test)
    _report(arguments, result, test)


def _match(arguments: Namespace) -> Match:
    game = find_game(arguments.game)
    a, b = find_player(game, arguments.a), find_player(game, arguments.b)
    if (a.outside or b.outside) and arguments.evals:
        raise UserError("An outside program cannot be held to --evals. Use --ms.")
    # With no --ms, two programs keep their own clocks, the longer first turn included.
    own_clocks = a.outside and b.outside and not arguments.ms
    judge = find_net_player(game, arguments.judge) if arguments.judge else None
    return Match(game, a, b, Limit() if own_clocks else limit_of(arguments, game), judge=judge)


def _test(arguments: Namespace) -> SequentialTest | None:
    if arguments.elo and not arguments.elo[0] < arguments.elo[1]:
        raise UserError("--elo needs the lower Elo difference first.")
    return SequentialTest(*arguments.elo or (0, 10)) if arguments.sprt or arguments.elo else None


@contextmanager
def _saving(arguments: Namespace, contest: Match) -> Iterator[Watcher]:
    """Pair by pair, so that a match that is stopped keeps its games."""
    labels = contest.a.label, contest.b.label
    if arguments.save.exists() and arguments.save.stat().st_size:
        raise UserError(f"{arguments.save} exists already. Save the games under another name.")
    with arguments.save.open("wb", buffering=0) as file:

        def save(pair: Pair) -> None:
            logs = ({"game": contest.game.name} | played.log(labels) for played in pair)
            file.write("".join(f"{json.dumps(log)}\n" for log in logs).encode())

        yield save


@contextmanager
def _counting(games: int) -> Iterator[Watcher]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Playing", total=games)
        yield lambda pair: bar.advance(task, len(pair))


@contextmanager
def _runner(arguments: Namespace, watchers: list[Watcher]) -> Iterator[Runner]:
    def watch(pair: Pair) -> None:
        for watcher in watchers:
            watcher(pair)

    if not (address := arguments.cluster and cluster_address(arguments.cluster)):
        yield on_threads(arguments.cores or available_cores(), watch)
        return
    with connected(address, None, gpus=0):
        from pocketzero.actors.cluster import await_cores  # Ray must be imported after its start.
        from pocketzero.actors.workers import Workers

        cores = await_cores(note)
        with Workers(arguments.cores, note) as workers:
            yield partial(workers.play_pairs, jobs=JOBS_PER_CORE * cores, watch=watch)


def _report(arguments: Namespace, result: Result, test: SequentialTest | None) -> None:
    for side, name in enumerate("AB"):
        for reason, games in Counter(map(str, result.forfeits(side))).most_common(5):
            note(f"{name}, in {games} games: {reason}")
    figures: dict[str, Any] = result.figures()
    for caveat in caveats(figures):
        note(caveat)
    text = (
        f"A scored {describe(figures)}\n{describe_seats(figures)}\n"
        "Elo {elo:+.0f} ({elo_low:+.0f} to {elo_high:+.0f}), {distinct_games} distinct games\n"
        "A took {a_ms:.2f} ms a move and forfeited {a_forfeits} games. "
        "B took {b_ms:.2f} ms and forfeited {b_forfeits}.".format(**figures)
    )
    if test:
        figures["sprt"] = VERDICTS[test.verdict(result.samples)]
        text += f"\nSequential test of {test.low:+g} against {test.high:+g} Elo: {figures['sprt']}"
    emit(arguments, figures, text)
