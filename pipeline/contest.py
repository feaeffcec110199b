"""Choose among the candidates for a bot by matches at equal time, and report on them."""

import time
from collections.abc import Mapping, Sequence

from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.statistics import Z
from pocketzero.engine.layers import is_sparse, stored_rows
from pocketzero.engine.player import Limit
from pocketzero.export.packing import BITS
from pocketzero.export.size import characters
from pocketzero.pipeline.plan import Plan
from pocketzero.pipeline.tables import Row

CORE_SECONDS = 100  # That a match needs at export.ms. With fewer, its moves get less time,
LEAST_MS = 0.25  # down to this.
CERTAIN = 10**6  # The games that a result counts as, which needs none.


def hold_contest(
    plan: Plan, teacher: NetPlayer, candidates: Mapping[str, NetPlayer], cores: int, seconds: float
) -> list[Row]:
    """Each plays the teacher, and the best two each other. One row says that it is `chosen`.

    The first candidate is the likeliest, so another must lead it by a standard error.
    """
    export, players = plan.config.export, [teacher, *candidates.values()]
    numbers = range(1, len(players))
    deadline, left = time.monotonic() + seconds, len(numbers) + (len(numbers) > 1)
    ms = max(export.ms * min(1, seconds * cores / left / CORE_SECONDS), min(LEAST_MS, export.ms))

    def play(a: int, b: int) -> Row:
        nonlocal left
        share, left = (deadline - time.monotonic()) / left, left - 1
        if players[a].net.id == players[b].net.id:  # They are level, and that is no estimate.
            level = dict.fromkeys(("score", "score_low", "score_high"), 0.5)
            return {"a": a, "b": b, "games": 0, "distinct": CERTAIN, **level}
        match = Match(plan.game, players[a], players[b], Limit(ms=ms))
        result = play_match(match, export.games, plan.config.seed, on_threads(cores), seconds=share)
        return {"a": a, "b": b, "distinct": result.distinct, **result.figures()}

    def rated(anchor: int = 0) -> list[tuple[float, float]]:
        return ratings(len(players), matches, anchor)

    matches = [play(number, 0) for number in numbers]
    if len(numbers) > 1:
        before = rated()
        matches.append(play(*sorted(numbers, key=lambda number: -before[number][0])[:2]))
    elo, best = rated(), choose(rated(anchor=1))
    return [
        {"name": name, **_size(players[number]), "ms": round(ms, 2)}
        | {key: match[key] for key in ("games", "score", "score_low", "score_high")}
        | {"elo": round(elo[number][0]), "chosen": number == best}
        for number, name, match in zip(numbers, candidates, matches, strict=False)
    ]


def choose(leads: Sequence[tuple[float, float]]) -> int:
    """Return the candidate whose lead over the first, less its standard error, is largest.

    `leads` has each player's lead and the half-width of its interval, the teacher's first.
    """
    return max(range(1, len(leads)), key=lambda number: leads[number][0] - leads[number][1] / Z)


def _size(player: NetPlayer) -> Row:
    parts, layers = characters(player), player.net.layers
    stored = max(1, layers["sparse_rows"].size if is_sparse(layers) else stored_rows(layers).size)
    return {
        "characters": sum(parts.values()),
        "weights": player.net.layers["input_weight"].size,
        "stored": stored,
        "bits": round(parts["first layer"] * BITS / stored, 2),
    }


def as_text(rows: list[Row]) -> str:
    head = f"  {'student':30} characters    weights     stored  bits   Elo  against the teacher"
    line = "{mark} {name:30} {characters:10,} {weights:10,} {stored:10,} {bits:5.2f} {elo:+5}  "
    score = "{score:.1%} ({score_low:.1%} to {score_high:.1%}) in {games} games at {ms:g} ms"
    lines = (
        (line + (score if row["games"] else "it is the teacher")).format(
            **row, mark="*" if row["chosen"] else " "
        )
        for row in rows
    )
    noise = not max(rows, key=lambda row: (row["elo"], row["chosen"]))["chosen"]
    return "\n".join([head, *lines, *["  A lead within noise does not replace the first."] * noise])
