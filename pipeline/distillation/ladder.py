"""Measure a bot on a ladder: fixed opponents, who get more time until they hold their own.

A score near 100% says little. The time that an opponent needs to draw level still tells runs apart.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import asdict

from pocketzero.arena.lookup import find_net_player, shipped_nets
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.openings import ArenaOpenings
from pocketzero.arena.players import MctsPlayer, SearchPlayer
from pocketzero.arena.seats import Player
from pocketzero.engine.play.searcher import Limit
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.summary import Rung
from pocketzero.storage.run import RunState

# From a score at least this far from even, the next rung is this factor away in time.
STEPS = ((0.4, 16), (0.25, 4))
LEAST_MS = 0.15  # A search cannot be held to much less, so this bounds the odds.
MOST_RUNGS = 3  # For each opponent.
GAMES = 60  # What each rung's time a move is chosen to afford.
PROBE_GAMES = 16  # After these, a rung that is far from level is left.
EARLY_SHARE = 4  # A run's frozen net is that of its best iteration divided by this.


def climb(
    plan: Plan, state: RunState, player: SearchPlayer, cores: int, seconds: float
) -> list[Rung]:
    """Return, for each fixed opponent, the rung on which the player came nearest to level."""
    opponents = dict(_opponents(plan, state))
    share = seconds / len(opponents)
    return [_level_rung(plan, player, name, one, cores, share) for name, one in opponents.items()]


def _opponents(plan: Plan, state: RunState) -> Iterator[tuple[str, Player]]:
    game = plan.game
    yield "mcts", MctsPlayer(game, game.mcts_c)
    if game.built_in and "student" in shipped_nets(game):
        yield "the shipped student", find_net_player(game, "student")
    elif early := state.best // EARLY_SHARE:
        yield f"this run's net of iteration {early}", plan.stored_player(early)


def _level_rung(
    plan: Plan, player: SearchPlayer, name: str, opponent: Player, cores: int, seconds: float
) -> Rung:
    opponent.seat()  # Compiling it could take all of a short run's seconds.
    deadline = time.monotonic() + seconds
    both_ms = 2 * plan.match_ms(cores * seconds, GAMES)  # For a move of each side.
    most = plan.config.export.games

    def play(odds: float, games: int) -> Rung:
        ms = both_ms / (1 + odds)
        match = Match(
            plan.game, player, opponent, Limit(ms=odds * ms), ArenaOpenings(player), 1 / odds
        )
        left = deadline - time.monotonic()
        result = play_match(match, games, plan.config.seed, on_threads(cores), seconds=left)
        return Rung(opponent=name, ms=ms, odds=odds, **asdict(result.figures()))

    odds = 1.0
    highest = 2 ** max(2, math.floor(math.log2(both_ms / LEAST_MS)))
    tried = set()
    for _ in range(MOST_RUNGS - 1):
        lead = play(odds, min(PROBE_GAMES, most)).score - 0.5
        factor = next((factor for least, factor in STEPS if abs(lead) >= least), 1)
        if factor == 1:
            break
        tried.add(odds)
        beyond = min(max(odds * factor if lead > 0 else odds / factor, 1 / highest), highest)
        odds = math.sqrt(odds * beyond) if beyond in tried else beyond
    return play(odds, most)
