from dataclasses import replace

from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.plan.provenance import trainings_of
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import Training
from support import iteration_record, random_player

NET = random_player(find_game("oware"), "one_hot", [16]).net


def state_of(*overrides):
    history = [iteration_record(workers=2, seconds=900), iteration_record(workers=8, seconds=450)]
    return run.RunState(
        "id", NET.game, NET.encoder, [16], [*overrides], history=history, commit="c"
    )


def test_a_training_counts_the_cores_that_played_and_follows_those_of_its_origin():
    folder, first = Folder.local("run"), Training("pocketzero train", None, 3)
    folder.write(run.ORIGIN, replace(NET, trainings=(first,)).encode())
    own = Training("pocketzero train game=oware minutes=9 'teacher.hidden=[16]'", "c", 1.5)
    state = state_of("teacher.hidden=[16]", "minutes=9", "game=oware")
    assert trainings_of(folder, state) == (first, own)


def test_a_command_names_no_folder_program_or_server_of_the_user():
    state = state_of(
        "game=/home/secret/mine.hpp",
        "from=s3://secret/runs/old",
        "reference=cmd:ssh secret",
        "selfplay.replay=/home/secret/games",
        "selfplay.start_positions=/home/secret/starts",
        "tracking.uri=http://secret:5000",
        "tracking.experiment=secret",
    )
    (training,) = trainings_of(Folder.local("run"), state)
    assert training.command == (
        "pocketzero train from=old game=mine.hpp selfplay.replay=games "
        "selfplay.start_positions=starts"
    )
