"""The watchdog takes no search that is still at work for a hang."""

from pocketzero.arena.lookup import find_net_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.native import faults
from pocketzero.engine.nets.network import load_shape
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules


def test_a_library_that_was_loaded_several_times_still_shows_its_progress(monkeypatch):
    """Two threads that begin a match together can both miss the cache, and both load it."""
    game = find_game("paper_soccer")  # Its signs of life are the furthest apart.
    player = find_net_player(game, "student")
    seat = player.seat()
    for _ in range(8):
        load_shape.__wrapped__(game, player.net.encoder.name, *player.hidden)
    monkeypatch.setattr(faults, "HANG_SECONDS", 3)
    thought = faults.watched(lambda: seat.think(load_rules(game).position(), Limit(ms=5000)))
    assert thought.evals > 0
