from dataclasses import replace

import pytest

from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.plan.refining import refines
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import Training
from support import random_player

NET = random_player(find_game("oware"), "one_hot", [16]).net
STATE = run.RunState("id", NET.game, NET.encoder, [16], [], inherited=0)


def folder_with_origin(*core_hours):
    folder = Folder.local("run")
    trainings = tuple(Training("pocketzero train", None, hours) for hours in core_hours)
    folder.write(run.ORIGIN, replace(NET, trainings=trainings).encode())
    return folder


@pytest.mark.parametrize(
    ("core_hours", "core_minutes", "expected"),
    [
        ([1.5], 10, True),
        ([1.5], 180, True),
        ([1.5], 181, False),
        ([0.6], 10, False),
        ([0.6, 0.6], 10, True),
        ([None], 10, False),  # A counted run.
        ([], 240, True),
        ([], 241, False),
    ],
)
def test_a_run_refines_a_well_trained_net_unless_it_is_far_longer(
    core_hours, core_minutes, expected
):
    assert refines(folder_with_origin(*core_hours), STATE, core_minutes) == expected


@pytest.mark.parametrize(
    "change",
    [{"inherited": 5}, {"hidden": [32]}, {"encoder": replace(NET.encoder, name="scalars")}],
)
def test_a_run_with_the_origins_games_or_another_net_does_not_refine(change):
    assert not refines(folder_with_origin(2), replace(STATE, **change), core_minutes=10)


def test_a_run_with_no_origin_does_not_refine():
    assert not refines(Folder.local("run"), STATE, core_minutes=10)
