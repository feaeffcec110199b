"""The end of a sweep: all its bots play each other, since their gate scores cannot be compared."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.match import Match, Runner, play_match
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.rating import ratings
from pocketzero.engine.player import Limit
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.planning import locate, make_plan, read_state
from pocketzero.pipeline.progress import Progress
from pocketzero.pipeline.tables import Row

SHARE = 0.2  # Of the time that its jobs trained, at most,
LEAST_SECONDS = 60.0  # unless that is less than this.


def hold_tournament(
    jobs: Mapping[str, list[str]], earlier: dict[str, Any] | None, display: Progress
) -> dict[str, Any]:
    """Its `rows`, and the `entrants`. An earlier one with the same entrants stands."""
    from pocketzero.actors.workers import Workers

    plans = {name: _plan(overrides) for name, overrides in jobs.items()}
    players = {name: find_net_player(plan.game, plan.folder.path) for name, plan in plans.items()}
    entrants = {
        name: [player.net.id, plans[name].config.export.games, plans[name].config.export.ms]
        for name, player in players.items()
    }
    if earlier and earlier["entrants"] == entrants:
        return earlier
    rows: list[Row] = []
    with Workers(None, display.say) as workers:
        for game in dict.fromkeys(plan.game for plan in plans.values()):
            if len(names := [name for name in plans if plans[name].game == game]) > 1:
                display.say(f"The {len(names)} bots for {game.name} play each other.")
                entered = {name: players[name] for name in names}
                rows += _round_robin(plans[names[0]], entered, workers.play_pairs)
    return {"entrants": entrants, "rows": rows}


def _plan(overrides: list[str]) -> Plan:
    folder = locate(overrides)
    return make_plan([*overrides, "device=cpu"], folder, read_state(folder))


def _round_robin(plan: Plan, players: Mapping[str, NetPlayer], runner: Runner) -> list[Row]:
    export, entered = plan.config.export, list(players.values())
    pairs = list(itertools.combinations(range(len(entered)), 2))
    seconds = max(LEAST_SECONDS, SHARE * plan.seconds * len(entered)) / len(pairs)
    matches = []
    for a, b in pairs:
        match = Match(plan.game, entered[a], entered[b], Limit(ms=export.ms))
        result = play_match(match, export.games, plan.config.seed, runner, seconds=seconds)
        matches.append({"a": a, "b": b, "games": len(result.games), "score": result.score})
    rows = []
    for number, (elo, margin) in enumerate(ratings(len(entered), matches, centred=True)):
        own = [match for match in matches if number in (match["a"], match["b"])]
        games = sum(match["games"] for match in own)
        points = sum(m["games"] * (m["score"] if m["a"] == number else 1 - m["score"]) for m in own)
        interval = {"elo_low": math.floor(elo - margin), "elo_high": math.ceil(elo + margin)}
        rows.append(
            {"game": plan.game.name, "job": list(players)[number], "elo": round(elo), **interval}
            | {"score": points / games, "games": games, "ms": export.ms}
        )
    return sorted(rows, key=lambda row: -row["elo"])


def as_text(rows: list[Row]) -> str:
    width = max(len(row["job"]) for row in rows)
    line = (
        "{job:{width}}  {elo:+5} ({elo_low:+} to {elo_high:+})  "
        "{score:.1%} of {games} games of {game} at {ms:g} ms"
    )
    head = f"{'job':{width}}    Elo above the mean (95% interval)"
    return "\n".join([head, *(line.format(**row, width=width) for row in rows)])
