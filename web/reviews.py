"""Reviews that advance a little with each request, so that the page can show and stop them."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import cast

from pocketzero.arena.players import EngineSeat, SearchPlayer
from pocketzero.arena.review import CRITICAL_TIME, Judgement, judge_moves, loser_of, summarise
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError
from pocketzero.web.books import plies_by_the_book
from pocketzero.web.questions import LONGEST_THOUGHT, Thinking
from pocketzero.web.table import Answer, Table

KEPT_REVIEWS = 64
STEP_SECONDS = 0.25  # A request begins no further search after this time.


@dataclass
class _Progress:
    remaining: Iterator[Judgement]
    judged: list[Judgement] = field(default_factory=list)


def advance_review(table: Table, asked: Thinking) -> Answer:
    """Judge some more moves of a game, and return all that is known. Not for several threads."""
    end = table.position(asked.setup, asked.moves)
    name = _reviewer(table, asked.player)
    ms = min(asked.ms, LONGEST_THOUGHT / CRITICAL_TIME)
    progress = _progress(table, name, end, ms)
    deadline = time.monotonic() + STEP_SECONDS
    try:
        for judgement in progress.remaining:
            progress.judged.append(judgement)
            if time.monotonic() >= deadline:
                break
    except Exception:
        _progress.cache_clear()  # A generator that has raised cannot go on.
        raise
    trusted: set[int] = set()
    if len(progress.judged) == len(end.moves):  # Only now, since a book takes seconds to read.
        with suppress(UserError):  # The book's own panel shows that.
            trusted = plies_by_the_book(table, name, end)
    return _findings(end, progress.judged, trusted) | {"label": table.player(name).label}


def _reviewer(table: Table, name: str) -> str:
    """Return the name if its player has a value net, and otherwise the best that searches."""
    if isinstance(table.player(name), SearchPlayer):
        return name
    return "perfect" if load_rules(table.game).solvable else "mcts"


@lru_cache(KEPT_REVIEWS)
def _progress(table: Table, name: str, end: Position, ms: float) -> _Progress:
    return _Progress(judge_moves(_seat(table, name), end, Limit(ms=ms)))


@lru_cache(KEPT_REVIEWS)
def _seat(table: Table, name: str) -> EngineSeat:
    """Return one seat for all of a player's reviews, so that a stopped one holds no tree."""
    return cast(EngineSeat, table.player(name).seat())


def _findings(end: Position, judged: list[Judgement], trusted: set[int]) -> Answer:
    """Return the values for seat 0 by ply, and the mistakes with their better lines.

    The moves at the `trusted` plies are the book's, which has searched far more than the review.
    """
    values: list[Answer | None] = [None] * (len(end.moves) + 1)
    for move in judged:
        values[move.ply] = move.before.flipped_if(move.seat == 1)._asdict()
        values[move.ply + 1] = move.after.flipped_if(move.seat == 1)._asdict()
    lines = {move.ply: move.other_line for move in judged}
    review = summarise(end, judged)
    return {
        "left": len(end.moves) - len(judged),
        "values": values,
        "result": review.result,
        "loser": loser_of(judged),
        "mistakes": [
            asdict(mistake) | {"line": lines[mistake.ply], "decisive": mistake is review.decisive}
            for mistake in review.mistakes
            if mistake.ply not in trusted or mistake is review.decisive
        ],
    }
