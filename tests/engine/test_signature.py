"""The search's signature. A change that should not alter the search leaves these counts alone."""

import pytest

from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.bench.measurements import measurements
from support import ARENA_GAMES

NODES = {
    "connect4": 146_434,
    "onitama": 101_709,
    "othello": 73_693,
    "oware": 188_714,
    "paper_soccer": 37_260,
    "uttt": 111_929,
    "yavalath": 38_639,
}


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_a_fixed_search_makes_the_pinned_number_of_nodes(name):
    (record,) = measurements(find_game(name), None, None, ["nodes"])
    assert record.value == NODES[name]
