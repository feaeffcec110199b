import numpy as np
import pytest

from pocketzero import UserError
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from support import BREAKTHROUGH, edited, positions

CONNECT4 = find_game("connect4")


@pytest.mark.parametrize(
    ("name", "encoder"),
    [
        ("connect4", "threats"),
        ("yavalath", "threats"),
        ("yavalath", "tuples"),
        ("onitama", "hands"),
        ("onitama", "attacks"),
        ("paper_soccer", "degrees"),
    ],
)
def test_the_images_of_a_recorded_positions_inputs_are_those_of_its_image(name, encoder):
    inputs = load_inputs(game := find_game(name), encoder)
    states, sharing = stack(load_rules(game), positions(game, 10)), sharing_for(inputs, 48)
    assert sharing.blocks == inputs.symmetries
    active = inputs.encode(states)[0]
    for symmetry, image in enumerate(sharing.images):
        seen = inputs.encode(states, np.full(len(states), symmetry, np.uint8))[0]
        moved = np.append(image, [inputs.size])[active]
        wrong = ~(moved[:, :, None] == seen[:, None]).any(2)
        assert wrong.mean() < 0.001  # Inputs that no random game reaches,
        assert (moved[wrong] == active[wrong]).all()  # and those stay where they are.


def test_a_width_takes_the_largest_group_that_divides_it():
    inputs = load_inputs(find_game("yavalath"), "tuples")
    assert [sharing_for(inputs, width).blocks for width in (96, 64, 18, 9, 7)] == [12, 4, 6, 3, 1]
    images = sharing_for(inputs, 64).images
    assert {a[b].tobytes() for a in images for b in images} == {a.tobytes() for a in images}


def test_a_users_game_is_tied_by_its_image_alone():
    sharing = sharing_for(load_inputs(find_game(str(BREAKTHROUGH)), "pawns"), 128)
    assert (sharing.blocks, sharing.factor_count) == (2, 0)


def test_lopsided_inputs_are_not_tied_and_too_many_factors_are_refused():
    game = edited(
        CONNECT4, "add(63 * seat + std::countr_zero(rest));", "add(std::countr_zero(rest) / 2);"
    )
    assert sharing_for(load_inputs(game, "cells"), 16).blocks == 1
    game = edited(CONNECT4, "if (input < tops) Tuples", "for (int i = 0; i < 9; ++i) Tuples")
    with pytest.raises(UserError, match="has 18 factors"):
        sharing_for(load_inputs(game, "threats"), 16)
