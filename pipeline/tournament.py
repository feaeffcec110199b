"""The end of a sweep: all its bots play each other, since their gate scores cannot be compared."""

import bisect
import itertools
import math
from collections.abc import Mapping
from typing import Any

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.match import Match, Runner, play_match
from pocketzero.engine.player import Limit
from pocketzero.pipeline.events import Reporter
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.planning import locate, make_plan, read_state
from pocketzero.pipeline.standings import WHOLE, Entrant, Results, duel_rows, rating_rows
from pocketzero.storage.run import RunState

SHARE = 0.2  # Of the time that its jobs trained, at most,
LEAST_SECONDS = 60.0  # unless that is less than this.
EARLIER_SHARE = 0.25  # Of the games between two bots, for an earlier net against a bot.


def hold_tournament(
    jobs: Mapping[str, list[str]], held: dict[str, Any] | None, reporter: Reporter
) -> dict[str, Any]:
    """Its `rows`, `duels` and `entrants`. One that was `held` with the same entrants stands."""
    from pocketzero.actors.workers import Workers

    plans = {name: _plan(overrides) for name, overrides in jobs.items()}
    entrants = {name: _entrants(name, plan) for name, plan in plans.items()}
    terms = {
        name: [plan.config.export.games, plan.config.export.ms, plan.config.gate.opening_plies]
        + [entrant.player.net.id for entrant in entrants[name]]
        for name, plan in plans.items()
    }
    if held and held["entrants"] == terms:
        return held
    tournament: dict[str, Any] = {"entrants": terms, "rows": [], "duels": []}
    with Workers(None, reporter.say) as workers:
        for game in dict.fromkeys(plan.game for plan in plans.values()):
            if len(names := [name for name in plans if plans[name].game == game]) > 1:
                reporter.say(f"The {len(names)} bots for {game.name} play each other.")
                plan, field = plans[names[0]], [one for name in names for one in entrants[name]]
                results = _play(plan, field, len(names), workers.play_pairs)
                for key, table in (("rows", rating_rows), ("duels", duel_rows)):
                    tournament[key] += [
                        {"game": game.name, **row, "ms": plan.config.export.ms}
                        for row in table(field, results)
                    ]
    return tournament


def _plan(overrides: list[str]) -> Plan:
    folder = locate(overrides)
    return make_plan([*overrides, "device=cpu"], folder, read_state(folder))


def _entrants(job: str, plan: Plan) -> list[Entrant]:
    """For each percentage of the run's positions its last net by then, and finally its bot."""
    history = RunState.read(plan.folder).history
    played = list(itertools.accumulate(round(metrics["positions"]) for metrics in history))
    entrants = []
    for percent in sorted(set(plan.config.tournament.earlier)):
        iteration = max(1, bisect.bisect_right(played, played[-1] * percent / WHOLE))
        entrants.append(Entrant(job, percent, played[iteration - 1], plan.stored_player(iteration)))
    bot = find_net_player(plan.game, plan.folder.path)
    return [*entrants, Entrant(job, WHOLE, played[-1], bot)]


def _play(plan: Plan, field: list[Entrant], jobs: int, runner: Runner) -> Results:
    """Everyone meets every bot. Each match has openings of its own, so that they can be pooled."""
    config, limit = plan.config, Limit(ms=plan.config.export.ms)
    shares = {
        (a, b): 1 if field[a].percent == field[b].percent else EARLIER_SHARE
        for a, b in itertools.combinations(range(len(field)), 2)
        if WHOLE in (field[a].percent, field[b].percent)
    }
    seconds = max(LEAST_SECONDS, SHARE * plan.seconds * jobs) / sum(shares.values())
    results = {}
    for number, ((a, b), share) in enumerate(shares.items()):
        match = Match(plan.game, field[a].player, field[b].player, limit, config.gate.opening_plies)
        games, seed = math.ceil(share * config.export.games), config.seed * 10**7 + number
        results[a, b] = play_match(match, games, seed, runner, seconds=share * seconds)
    return results
