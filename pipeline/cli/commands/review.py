"""The `review` command."""

from argparse import Namespace
from dataclasses import asdict

from pocketzero.arena.review import Mistake, Review
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import Position
from pocketzero.pipeline.api.reviews import review_each
from pocketzero.pipeline.cli.commands.shared import RESULTS, emit, stop_at_once_on_interrupt

LISTED_MISTAKES = 5


def review(arguments: Namespace) -> None:
    stop_at_once_on_interrupt()
    reviews = review_each(find_game(arguments.game), arguments.file, arguments.player, arguments.ms)
    for number, (logged, end, found) in enumerate(reviews, 1):
        emit(arguments, asdict(found), _as_text(number, found, end, logged.opening))


def _as_text(number: int, found: Review, end: Position, opening: int) -> str:
    """Describe a review. The match, and no player, chose the first `opening` moves."""
    lines = [f"Game {number}: {'unfinished' if found.result is None else RESULTS[found.result]}."]
    if found.decisive:
        lines.append(f"  It was lost at {_described(found.decisive, end, opening)}")
    others = [mistake for mistake in found.mistakes if mistake != found.decisive]
    lines += [
        f"  A mistake at {_described(mistake, end, opening)}"
        for mistake in others[:LISTED_MISTAKES]
    ]
    if len(others) > LISTED_MISTAKES:
        lines.append(f"  --json lists {len(others) - LISTED_MISTAKES} smaller ones too.")
    if not found.mistakes:
        lines.append("  The search finds no mistake.")
    return "\n".join(lines)


def _described(mistake: Mistake, end: Position, opening: int) -> str:
    """Describe a mistake. A later step of a turn is shown after the steps before it."""
    before = end.rules.position(end.moves[: mistake.ply], end.setup)
    begun = before.line + end.rules.separator if before.mid_turn else ""
    who = "the match's opening" if mistake.ply < opening else f"seat {mistake.seat}"
    return (
        f"move {mistake.ply + 1}: {who} played {begun}{mistake.played}, "
        f"and {begun}{mistake.best} is better by {mistake.loss:.2f}."
    )
