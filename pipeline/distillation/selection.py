"""Choose among the candidates for a bot by matches at equal time, and report on them."""

import time
from collections.abc import Mapping, Sequence

from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.openings import ArenaOpenings
from pocketzero.arena.players import SearchPlayer
from pocketzero.arena.rating import Rating, ratings
from pocketzero.arena.results import Result
from pocketzero.arena.statistics import Z
from pocketzero.engine.nets.layers import is_sparse, stored_rows
from pocketzero.engine.play.searcher import Limit
from pocketzero.export.packing import BITS
from pocketzero.export.size import characters
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.reporting.tables import CandidateRow
from pocketzero.storage.records import MatchRecord

TEACHER, FIRST_CANDIDATE = 0, 1  # Indices into the contest's players.
CERTAIN = 10**6  # Two identical nets count as having drawn this many games.


def hold_contest(
    plan: Plan,
    teacher: SearchPlayer,
    candidates: Mapping[str, SearchPlayer],
    cores: int,
    seconds: float,
) -> list[CandidateRow]:
    """Have each candidate play the teacher, and the best two each other. One row is `chosen`.

    The first candidate is the likeliest, so another must lead it by a standard error.
    """
    export = plan.config.export
    players = [teacher, *candidates.values()]
    numbers = range(FIRST_CANDIDATE, len(players))
    has_a_final = len(numbers) > 1
    count = len(numbers) + 1 if has_a_final else 1
    ms = plan.match_ms(seconds * cores / count, export.games)
    deadline = time.monotonic() + seconds
    matches: list[MatchRecord] = []

    def play(a: int, b: int) -> Result | None:
        """Record a match, and return its games. Two equal nets are level, and need none."""
        if (players[a].net.id, players[a].net.book) == (players[b].net.id, players[b].net.book):
            matches.append(MatchRecord(a, b, games=0, score=0.5, distinct=CERTAIN))
            return None
        share = (deadline - time.monotonic()) / (count - len(matches))
        match = Match(plan.game, players[a], players[b], Limit(ms=ms), ArenaOpenings(teacher))
        result = play_match(match, export.games, plan.config.seed, on_threads(cores), seconds=share)
        matches.append(result.record(a, b))
        return result

    results = [play(number, TEACHER) for number in numbers]
    if has_a_final:
        so_far = ratings(len(players), matches)
        first, second, *_ = sorted(numbers, key=lambda number: -so_far[number].elo)
        play(first, second)
    rated = ratings(len(players), matches)
    best = choose(ratings(len(players), matches, anchor=FIRST_CANDIDATE))
    return [
        _row(name, players[number], result, ms, rated[number].elo, chosen=number == best)
        for number, name, result in zip(numbers, candidates, results, strict=True)
    ]


def choose(leads: Sequence[Rating]) -> int:
    """Return the candidate whose lead over the first, less its standard error, is largest."""
    numbers = range(FIRST_CANDIDATE, len(leads))
    return max(numbers, key=lambda number: leads[number].elo - leads[number].margin / Z)


def _row(
    name: str, player: SearchPlayer, result: Result | None, ms: float, elo: float, chosen: bool
) -> CandidateRow:
    parts = characters(player)
    layers = player.net.layers
    rows = layers["sparse_rows"] if is_sparse(layers) else stored_rows(layers)
    low, high = result.interval if result else (0.5, 0.5)
    return CandidateRow(
        name=name,
        characters=sum(parts.values()),
        weights=player.network.inputs.size * player.hidden[0],
        stored=rows.size,
        bits=round(parts["first layer"] * BITS / max(1, rows.size), 2),
        ms=round(ms, 2),
        games=len(result.games) if result else 0,
        score=result.score if result else 0.5,
        score_low=low,
        score_high=high,
        elo=round(elo),
        chosen=chosen,
    )


def as_text(rows: list[CandidateRow]) -> str:
    """Format the candidates as a table, with a star on the chosen one."""
    lines = [f"  {'student':30} characters    weights     stored  bits   Elo  against the teacher"]
    for row in rows:
        score = "it is the teacher"
        if row.games:
            score = (
                f"{row.score:.1%} ({row.score_low:.1%} to {row.score_high:.1%}) "
                f"in {row.games} games at {row.ms:g} ms"
            )
        lines.append(
            f"{'*' if row.chosen else ' '} {row.name:30} {row.characters:10,} {row.weights:10,} "
            f"{row.stored:10,} {row.bits:5.2f} {row.elo:+5}  {score}"
        )
    if not max(rows, key=lambda row: (row.elo, row.chosen)).chosen:
        lines.append("  A lead within noise does not replace the first.")
    return "\n".join(lines)
