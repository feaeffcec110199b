"""`match`: play A against B from paired openings."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from pocketzero.actors.child import Child, Crashed, Send
from pocketzero.actors.start import cluster_address, connected
from pocketzero.arena.lookup import find_net_player, find_player, shipped_nets
from pocketzero.arena.match import Match, Watcher, on_threads, play_match
from pocketzero.arena.openings import (
    FirstPosition,
    LevelOpenings,
    ListedOpenings,
    Openings,
    RandomOpenings,
)
from pocketzero.arena.players import MctsPlayer, NetPlayer
from pocketzero.arena.results import MatchResult, Pair, Result, caveats
from pocketzero.arena.statistics import SequentialTest
from pocketzero.cores import available_cores
from pocketzero.engine.definition.game import Game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.files import read_starts
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.paths import user_path
from pocketzero.pipeline.api.arguments import (
    Name,
    file_errors,
    limit_of,
    load_game,
    number,
    text_of,
    whole_number,
)

GAMES = 100  # The default length of a match.
SPRT_GAMES = 40_000  # The default limit on the games of a sequential test.
SPRT_ELO = (0.0, 10.0)
JOBS_PER_CORE = 4  # On a cluster, several small jobs per core shorten the wait for the last one.
LISTED_FORFEITS = 5
VERDICTS = {True: "A is stronger", False: "A is not stronger", None: "undecided"}

logger = logging.getLogger(__name__)


@file_errors()
def match(
    game: Game | Name,
    a: Name,
    b: Name,
    games: int | None = None,
    ms: float | None = None,
    evals: int | None = None,
    *,
    seed: int = 1,
    sprt: tuple[float, float] | None = None,
    openings: Name | None = None,
    odds: float = 1,
    judge: Name | None = None,
    save: Name | None = None,
    cores: int | None = None,
    cluster: str | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> MatchResult:
    """Play A against B, and return the result from A's side.

    A player is named as on the command line. `openings` is random, level, start or a positions
    file. A gets `odds` times B's time or evaluations. With `sprt`, the match stops once a
    sequential test tells these two Elo differences apart. `on_progress` gets the games played and
    the most that there will be, on any thread.
    """
    contest = _contest(load_game(game), a, b, ms, evals, number(odds, "odds"))
    contest = replace(contest, openings=_openings(contest, openings, judge))
    test = _test(sprt)
    default_games = SPRT_GAMES if test else GAMES
    most = default_games if games is None else whole_number(games, "games")
    seed = whole_number(seed, "seed")
    cores = None if cores is None else whole_number(cores, "cores")
    played: list[Pair] = []
    with _saving(save, contest) as keep:
        logger.info(f"A: {contest.a.label}\nB: {contest.b.label}")
        if isinstance(contest.openings, LevelOpenings):
            logger.info(f"Level openings by: {contest.openings.judge.label}")

        def watch(pair: Pair) -> None:
            keep(pair)
            played.append(pair)
            if on_progress:
                on_progress(2 * len(played), most)

        address = cluster_address(cluster) if cluster else None
        if address:
            result = _on_a_cluster(watch, address, cores, contest, most, seed, test)
        else:
            runner = on_threads(cores or available_cores(), watch)
            result = play_match(contest, most, seed, runner, test)
    figures = result.figures()
    _log_caveats(result, figures)
    return replace(figures, sprt=VERDICTS[result.verdict(test)]) if test else figures


def _contest(
    game: Game, a: Name, b: Name, ms: float | None, evals: int | None, odds: float
) -> Match:
    limit = limit_of(game, ms, evals)
    first, second = find_player(game, text_of(a, "a")), find_player(game, text_of(b, "b"))
    if (first.outside or second.outside) and evals:
        raise UserError("An outside program cannot be held to --evals. Use --ms.")
    if first.outside and second.outside and not ms and odds == 1:
        limit = Limit()  # They keep their own clocks, the longer first turn included.
    return Match(game, first, second, limit, odds=odds)


def _openings(contest: Match, kind: Name | None, judge: Name | None) -> Openings:
    """Return the openings that `kind` names. A judge alone asks for level ones."""
    default = "level" if judge else "random"
    name = default if kind is None else text_of(kind, "openings")
    if name.lower() == "level":
        chosen = find_net_player(contest.game, text_of(judge, "judge")) if judge else None
        return LevelOpenings(chosen or _default_judge(contest))
    if judge:
        raise UserError(f"A judge chooses level openings, so it cannot go with '{name}'.")
    if name.lower() == "random":
        return RandomOpenings()
    if name.lower() == "start":
        return FirstPosition()
    if name != "-" and not user_path(name).exists():
        raise UserError(
            f"There are no openings '{name}'. Choose from: start, level, random, "
            "or a positions file."
        )
    starts = read_starts(load_rules(contest.game), name)
    return ListedOpenings(name, tuple((start.setup, start.moves) for start in starts))


def _default_judge(contest: Match) -> NetPlayer | MctsPlayer:
    """Return the shipped net, so that all matches of a game share openings, or the next best."""
    game = contest.game
    if game.built_in:
        return find_net_player(game, next(iter(shipped_nets(game))))
    nets = [player for player in (contest.b, contest.a) if isinstance(player, NetPlayer)]
    return nets[0] if nets else MctsPlayer(game, game.mcts_c)


def _test(bounds: tuple[float, float] | None) -> SequentialTest | None:
    if bounds is None:
        return None
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise UserError(f"sprt needs two Elo differences, such as {SPRT_ELO}, not {bounds!r}.")
    low, high = (number(bound, "elo") for bound in bounds)
    if not low < high:
        raise UserError("A sequential test needs the lower Elo difference first.")
    return SequentialTest(low, high)


@contextmanager
def _saving(name: Name | None, contest: Match) -> Iterator[Watcher]:
    """Write the games pair by pair, so that a match that is stopped keeps them."""
    if name is None:
        yield lambda _: None
        return
    path = user_path(text_of(name, "save"))
    labels = (contest.a.label, contest.b.label)
    if path.exists() and path.stat().st_size:
        raise UserError(f"{path} exists already. Save the games under another name.")
    with path.open("wb", buffering=0) as file:

        def save(pair: Pair) -> None:
            logs = ({"game": contest.game.name} | played.log(labels) for played in pair)
            file.write("".join(f"{json.dumps(log)}\n" for log in logs).encode())

        yield save


def _on_a_cluster(watch: Watcher, *terms: object) -> Result:
    """Play in a child, since joining Ray changes a process's signal handlers."""
    try:
        with Child(_drive_match, *terms, listener=watch) as child:
            return child.result()
    except Crashed as crash:
        raise UserError(f"Ray or its driver died during the match ({crash}).") from crash


def _drive_match(
    send: Send,
    address: str,
    cores: int | None,
    contest: Match,
    games: int,
    seed: int,
    test: SequentialTest | None,
) -> Result:
    with connected(address, None, gpus=0):
        from pocketzero.actors.cluster import await_cores  # Ray must be imported after its start.
        from pocketzero.actors.workers import Workers

        jobs = JOBS_PER_CORE * await_cores(logger.info)
        with Workers(cores, logger.info) as workers:
            runner = partial(workers.play_pairs, jobs=jobs, watch=send)
            return play_match(contest, games, seed, runner, test)


def _log_caveats(result: Result, figures: MatchResult) -> None:
    for side, name in enumerate("AB"):
        for reason, games in Counter(map(str, result.forfeits(side))).most_common(LISTED_FORFEITS):
            logger.warning(f"{name}, in {games} games: {reason}")
    for caveat in caveats(figures):
        logger.warning(caveat)
