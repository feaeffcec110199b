"""The end of a sweep: all its bots play each other, since their gate scores cannot be compared."""

import bisect
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.match import Match, Runner, play_match
from pocketzero.arena.openings import RandomOpenings
from pocketzero.engine.play.searcher import Limit
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.events import Reporter
from pocketzero.pipeline.reporting.tables import WHOLE, DuelRow, RatingRow
from pocketzero.pipeline.sweeps.session import plan_of_finished
from pocketzero.pipeline.sweeps.standings import Entrant, Results, duel_rows, rating_rows
from pocketzero.storage.run import RunState

DEFAULT_MS = 5.0  # Per move, unless export.ms is given.
SHARE = 0.2  # The tournament's time limit, as a share of the time that its jobs trained.
LEAST_SECONDS = 60.0  # The tournament's time limit is never shorter than this.
EARLIER_SHARE = 0.25  # An earlier net plays a bot for this share of the games that two bots play.


@dataclass
class Tournament:
    """A tournament's entrants and results, as sweep.json holds them."""

    entrants: dict[str, list[Any]]  # For each job, its match settings and the ids of its nets.
    rows: list[RatingRow]
    duels: list[DuelRow]

    @staticmethod
    def read(facts: dict[str, Any]) -> Tournament:
        rows = [RatingRow(**row) for row in facts["rows"]]
        duels = [DuelRow(**duel) for duel in facts["duels"]]
        return Tournament(facts["entrants"], rows, duels)


def hold_tournament(
    jobs: Mapping[str, list[str]], held: Tournament | None, reporter: Reporter
) -> Tournament:
    """Have each game's bots play each other. Return `held` if its nets and settings still apply."""
    from pocketzero.actors.workers import Workers

    plans = {name: plan_of_finished(overrides) for name, overrides in jobs.items()}
    entrants = {name: _entrants(name, plan) for name, plan in plans.items()}
    terms = {
        name: [plan.config.export.games, ms_a_move(plan), plan.config.gate.opening_plies]
        + [entrant.player.net.id for entrant in entrants[name]]
        for name, plan in plans.items()
    }
    if held and held.entrants == terms:
        return held
    tournament = Tournament(terms, [], [])
    with Workers(None, reporter.say) as workers:
        for game in dict.fromkeys(plan.game for plan in plans.values()):
            names = [name for name in plans if plans[name].game == game]
            if len(names) > 1:
                reporter.say(f"The {len(names)} bots for {game.name} play each other.")
                plan = plans[names[0]]
                field = [one for name in names for one in entrants[name]]
                results = _play(plan, field, len(names), workers.play_pairs)
                tournament.rows += rating_rows(field, results, game.name, ms_a_move(plan))
                tournament.duels += duel_rows(field, results, game.name, ms_a_move(plan))
    return tournament


def ms_a_move(plan: Plan) -> float:
    return plan.config.export.ms or DEFAULT_MS


def _entrants(job: str, plan: Plan) -> list[Entrant]:
    """Return a job's last net by each `tournament.earlier` share of positions, then its bot."""
    history = RunState.read(plan.folder).history
    played = list(itertools.accumulate(record.learning.positions for record in history))
    entrants = []
    for percent in sorted(set(plan.config.tournament.earlier)):
        iteration = max(1, bisect.bisect_right(played, played[-1] * percent / WHOLE))
        entrants.append(Entrant(job, percent, played[iteration - 1], plan.stored_player(iteration)))
    bot = find_net_player(plan.game, plan.folder.path)
    return [*entrants, Entrant(job, WHOLE, played[-1], bot)]


def _play(plan: Plan, field: list[Entrant], jobs: int, runner: Runner) -> Results:
    """Play every entrant against every bot.

    Each match has openings of its own, so that the results can be pooled.
    """
    config = plan.config
    limit = Limit(ms=ms_a_move(plan))
    openings = RandomOpenings(config.gate.opening_plies)
    shares = {
        (a, b): 1 if field[a].percent == field[b].percent else EARLIER_SHARE
        for a, b in itertools.combinations(range(len(field)), 2)
        if WHOLE in (field[a].percent, field[b].percent)
    }
    seconds = max(LEAST_SECONDS, SHARE * plan.seconds * jobs) / sum(shares.values())
    results = {}
    for number, ((a, b), share) in enumerate(shares.items()):
        match = Match(plan.game, field[a].player, field[b].player, limit, openings)
        games = math.ceil(share * config.export.games)
        seed = config.seed * 10**7 + number
        results[a, b] = play_match(match, games, seed, runner, seconds=share * seconds)
    return results
