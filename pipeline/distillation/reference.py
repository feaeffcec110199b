"""The match in which a run's finished player meets the run's reference."""

from pocketzero.arena.lookup import source_player
from pocketzero.arena.match import Match
from pocketzero.arena.openings import ArenaOpenings, FirstPosition, RandomOpenings
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.play.searcher import Limit
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.storage import run


def reference_match(plan: Plan, player: NetPlayer, ms: float, plies: int | None = None) -> Match:
    """Return the match, with `ms` a move. A game with no arena opens with `plies` random moves.

    An outside program meets the compiled bot, and both keep the arena's clock. It cannot be given
    an opening, so their games begin in the first position.
    """
    game, reference = plan.game, plan.reference
    if not plan.makes_bot:
        return Match(game, player, reference, Limit(ms=ms), RandomOpenings(plies))
    if reference.outside:
        bot = source_player(game, plan.folder.read(run.BOT).decode(), run.BOT)
        return Match(game, bot, reference, Limit(), FirstPosition())
    return Match(game, player, reference, Limit(ms=ms), ArenaOpenings(player))
