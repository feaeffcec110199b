import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from learning import OWARE, RECIPE, play_shards, sample_states
from pocketzero.arena.lookup import find_player
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import VALUE_SCALE
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.compress.large_teacher import Size, train_large_teacher
from pocketzero.learner.compress.student import DistillationJob, train_student
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.data.window import Window
from pocketzero.learner.models.large import LargeNet
from support import run


def test_a_large_net_counts_repeated_inputs_and_ignores_padding():
    inputs = load_inputs(OWARE, "scalars")
    net, pad = LargeNet(inputs, 16, 2), inputs.size
    short, padded, once = (
        net(torch.tensor([row]), torch.tensor([0])).item()
        for row in ([3, 3, 5], [5, 3, 3, pad, pad], [3, 5])
    )
    assert short == pytest.approx(padded)
    assert short != pytest.approx(once)


def test_a_student_learns_the_games_through_a_large_teacher_alone():
    """The games' values are those of the shipped net. The student's own window has only zeros."""
    inputs, truth = load_inputs(OWARE, "one_hot"), find_player(OWARE, "teacher").network
    replay = Replay(OWARE, 16, RECIPE.horizon)
    replay.recall(play_shards(OWARE, "one_hot", 1, 30_000))
    states = replay.window.sample(np.random.default_rng(1), 30_000, 30_000)[0]
    games, blank = Window(states.shape[1], 16), Window(states.shape[1], 16)
    games.add(states, np.float32(truth.values(states) / VALUE_SCALE))
    blank.add(states, np.zeros(len(states), np.float32))

    job = DistillationJob(None, games, RECIPE, "cpu", 1)
    large = train_large_teacher(inputs, Size(width=32, depth=2, batch=128), job)
    job = DistillationJob(None, blank, RECIPE, "cpu", 1, steps=300, labeller=large)
    student = Network(inputs, [16], train_student(inputs, [16], Sharing.none(inputs.size), job))
    unseen = sample_states(OWARE)
    assert np.corrcoef(student.values(unseen), truth.values(unseen))[0, 1] > 0.75


def test_the_trial_needs_no_ray_mlflow_or_hydra_and_leaves_nets_that_play():
    absent = ["ray", "mlflow", "hydra", "omegaconf", "pydantic", "boto3", "platformdirs", "rich"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from pocketzero.pipeline.bench import large_teacher; large_teacher.main()"
    )
    command = [sys.executable, "-c", script, "oware", "--minutes", "0.05"]
    said = run("--out", "nets", command=command).stdout
    names = re.findall(
        r"^(\w+): loss 0\.\d+, and against the fast net .* games", said, re.MULTILINE
    )
    assert names == ["direct", "labelled", "visited"]
    players = [find_player(OWARE, f"nets/{name}.safetensors") for name in names]
    assert len({player.net.id for player in players}) == 3
    assert "File exists" in run("--out", "nets", command=command, status=1).stderr

    Path("run").mkdir()
    Path("nets/direct.safetensors").rename("run/teacher.safetensors")
    assert "two shards" in run("--run", "run", command=command, status=1).stderr
