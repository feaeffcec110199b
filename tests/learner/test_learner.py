import sys
from dataclasses import asdict, replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from learning import (
    CONNECT4,
    OWARE,
    RECIPE,
    STYLE,
    check_against_autograd,
    play_shards,
    sample_states,
)
from pocketzero import UserError
from pocketzero.arena.lookup import find_player
from pocketzero.conf.schema import Learner
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import (
    VALUE_SCALE,
    first_layer,
    flatten,
    layer_shapes,
    stored_rows,
)
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import Sharing, sharing_for
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.export.packing import packed_length
from pocketzero.learner import bench
from pocketzero.learner.compress.student import DistillationJob, train_student
from pocketzero.learner.data.batches import encode
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.data.targets import examples
from pocketzero.learner.data.window import Window
from pocketzero.learner.methods.value import ValueLearner
from pocketzero.learner.models.model import (
    first_units,
    initial_weights,
    outputs,
    unit_health,
)
from pocketzero.learner.models.quantise import bounds, to_floats, to_integers
from pocketzero.learner.optimising.revive import revive
from pocketzero.learner.optimising.trainer import Trainer
from pocketzero.learner.recipe import LearnerSetup, Pacing, Recipe
from pocketzero.storage.folder import Folder
from pocketzero.storage.shard_store import ShardStore
from pocketzero.storage.shards import SCHEMA
from support import edited, heaps, random_layers, random_player, run_json, value_net


@pytest.mark.parametrize(
    ("game", "encoder", "hidden"),
    [(CONNECT4, "threats", [16]), (CONNECT4, "tuples", [20, 5]), (OWARE, "one_hot", [40, 12])],
)
def test_pytorch_agrees_with_the_engine(game, encoder, hidden):
    inputs, states = load_inputs(game, encoder), sample_states(game)
    layers = random_layers(game, encoder, hidden)
    engine = Network(inputs, hidden, layers).values(states) / VALUE_SCALE
    weights, (active, heads) = to_floats(layers), map(torch.from_numpy, inputs.encode(states))
    floats = outputs(weights, hidden, first_units(weights, active), heads)[:, 0].tanh()
    assert engine.std() > 0.03
    assert abs(engine - floats.numpy()).max() < 0.004


@pytest.mark.parametrize("hidden", [[5], [32], [40, 8]])
def test_the_table_learns_as_autograd_and_adamw_do(hidden):
    check_against_autograd(hidden, "cpu", 10_000)


def test_a_full_window_is_noted_once():
    recipe = replace(RECIPE, window_share=1, window_megabytes=0.1)
    learner = ValueLearner(LearnerSetup(OWARE, "one_hot", [16], recipe, "cpu", 1))
    notes = []
    for shard in play_shards(OWARE, "one_hot", 3, 2000):
        learner.learn([shard], Pacing(0))
        notes.append(len(learner.replay.complaints))
    assert notes == [0, 1, 1]
    assert "newest 3,744 positions" in learner.replay.complaints[0]


def test_the_learners_benchmark_needs_few_libraries_and_has_the_default_recipe():
    assert Recipe(**asdict(Learner())) == bench.RECIPE
    absent = ["yaml", "platformdirs", "ray", "mlflow", "hydra", "omegaconf", "psutil", "rich"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "from pocketzero.learner import bench; from pocketzero.engine.bench import timing;"
        "timing.REPEATS = 1; bench.SHARD = 30_000; bench.BASELINE_BATCHES['cpu'] = 2; bench.main()"
    )
    record = run_json(command=[sys.executable, "-c", script])[0]
    assert record["name"] == "learner_vs_embeddingbag"
    assert record["ratio"] == pytest.approx(record["value"] / record["baseline"])


@pytest.mark.parametrize("hidden", [[16], [1024], [1024, 1024]])
def test_weights_within_the_bounds_cannot_overflow(hidden):
    inputs = load_inputs(OWARE, "one_hot")
    limits, shapes = bounds(inputs, hidden), layer_shapes(inputs, hidden)
    largest = to_integers({name: torch.full(shape, limits[name]) for name, shape in shapes.items()})
    assert flatten(inputs, hidden, largest).min() > 0
    with pytest.raises(UserError, match="overflow"):
        flatten(inputs, hidden, {name: tensor * 2 for name, tensor in largest.items()})


def test_targets_stop_at_random_moves_and_proofs():
    def row(moves, values, random, result):
        first = values.count(None)
        flags = [ply in random for ply in range(len(moves))]
        return {
            "moves": list(moves),
            "values": values,
            "random": flags,
            "first_ply": first,
            "result": result,
        }

    games = pa.Table.from_pylist(
        [
            row("3030383", [0.0, 0.5, 0.25, -0.5, 0.5, -1.0, 1.0], {2}, 1),
            row("3012", [None, None, 0.5, 0.25], {1}, None),
        ],
        SCHEMA,
    )
    rules = load_rules(CONNECT4)
    states, targets = examples(rules, games, td_lambda=0.5)
    assert targets.tolist() == [-0.0625, 0.125, 0.25, -0.625, 0.75, -1, 1, 0.125, 0.25]
    assert states[7, :16].tobytes() == rules.position("30").state[:16]


def test_targets_keep_their_sign_when_a_side_moves_twice():
    row = {"setup": "121", "moves": ["a1", "b1", "c1", "b1"], "values": [0.0] * 4, "first_ply": 0}
    games = pa.Table.from_pylist([row | {"random": [False] * 4, "result": -1}], SCHEMA)
    assert examples(load_rules(heaps()), games, td_lambda=1)[1].tolist() == [-1, -1, 1, 1]


@pytest.mark.parametrize(("game", "encoder"), [(CONNECT4, "threats"), (heaps(), "counts")])
def test_self_play_records_real_games(game, encoder):
    player, rules = random_player(game, encoder, [16]), load_rules(game)
    games = player.network.self_play(player.tuning, STYLE, seed=1, positions=3000)
    assert games.equals(player.network.self_play(player.tuning, STYLE, seed=1, positions=3000))
    rows = games.to_pylist()
    for row in rows:
        first = row["first_ply"]
        assert rules.position(row["moves"], row["setup"] or "").result == row["result"]
        assert row["values"][:first] == [None] * first
        assert all(abs(value) <= 1 for value in row["values"][first:])
        assert row["random"][first - 1] if first else row["result"] is not None
    assert 0 < sum(row["first_ply"] > 0 for row in rows) < len(rows)


def test_self_play_stops_at_an_endgame_table():
    player = find_player(OWARE, "student")
    games = player.network.self_play(player.tuning, replace(STYLE, side_games=0), 1, 5000)
    stopped = [row["moves"] for row in games.to_pylist() if row["result"] is None]
    assert len(stopped) > 5
    for moves in stopped:
        before, last = (load_rules(OWARE).position(line) for line in (moves[:-1], moves))
        seeds = [sum(map(int, position.prompt()[0].split())) for position in (before, last)]
        assert seeds[1] <= 8
        assert seeds[0] > 8 or len(moves) == 60


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 12)), min_size=1, max_size=12))
def test_the_window_holds_the_newest(additions):
    window, model, number = Window(state_size=4, megabytes=64 / 2**20), [], 0
    for older, count in additions:
        values = np.arange(number, number := number + count, dtype=np.float32)
        (window.add_older if older else window.add)(values.view(np.uint8).reshape(-1, 4), values)
        model = ([*values, *model] if older else [*model, *values])[-8:]
    assert len(window) == len(model)
    for newest in (3, 100) if model else ():
        states, targets = window.sample(np.random.default_rng(1), 300, newest)
        assert set(targets) == set(model[-newest:])
        assert (states.view(np.float32)[:, 0] == targets).all()


def test_the_teacher_learns_and_a_checkpoint_continues_exactly():
    shards = play_shards(OWARE, "one_hot", 3, 50_000)
    recipe = replace(RECIPE, reuse=8)
    learners = [ValueLearner(LearnerSetup(OWARE, "one_hot", [16], recipe, "cpu", 1)) for _ in "ab"]
    first = learners[0].learn(shards[:2], Pacing(0))
    learners[1].restore(learners[0].checkpoint(), "the checkpoint")
    assert learners[1].recall(shards[1::-1])
    second, restored = (learner.learn(shards[2:], Pacing(0.5)) for learner in learners)
    assert second.fresh_loss < 0.7 * first.fresh_loss
    assert second == restored
    for name, tensor in learners[0].nets()["value"].items():
        assert (tensor == learners[1].nets()["value"][name]).all()


@pytest.mark.parametrize(
    ("encoder", "hidden"), [("one_hot", [12]), ("one_hot", [12, 8]), ("scalars", [16])]
)
def test_a_student_follows_its_teacher(encoder, hidden):
    shards = play_shards(OWARE, "one_hot", 1, 40_000)
    inputs, states = load_inputs(OWARE, "one_hot"), sample_states(OWARE)
    learner = ValueLearner(LearnerSetup(inputs.game, inputs.name, [16], RECIPE, "cpu", 1))
    learner.learn(shards, Pacing(0))
    replay = Replay(OWARE, 16, RECIPE.horizon)
    replay.recall(shards)

    teacher = Network(inputs, [16], learner.nets()["value"])
    job, inputs = (
        DistillationJob(teacher, replay.window, RECIPE, "cpu", 1, 400),
        load_inputs(OWARE, encoder),
    )
    student = train_student(inputs, hidden, Sharing.none(inputs.size), job)
    values = [network.values(states) for network in (teacher, Network(inputs, hidden, student))]
    assert np.corrcoef(*values)[0, 1] > (0.6 if encoder == "scalars" else 0.9)


def test_learning_within_a_size_loses_less_than_rounding_to_it():
    shards = play_shards(CONNECT4, "threats", 1, 60_000)
    inputs = load_inputs(CONNECT4, "threats")
    learner = ValueLearner(
        LearnerSetup(inputs.game, inputs.name, [32], replace(RECIPE, reuse=5), "cpu", 1)
    )
    learner.learn(shards, Pacing(0))
    layers, sharing = learner.nets()["value"], sharing_for(inputs, 32)
    teacher, size = Network(inputs, [32], layers), packed_length(layers) // 5
    job = DistillationJob(teacher, window := learner.replay.window, RECIPE, "cpu", 1, 1000)
    student = train_student(inputs, [32], sharing, job, lambda net: packed_length(net) <= size)
    assert 0.98 * size < packed_length(student) <= size
    impossible = [81 * line + 40 for line in range(90)]  # Four in a row.
    assert stored_rows(layers)[impossible].any()
    assert not stored_rows(student)[impossible].any()

    states = teacher.visited(
        window.sample(np.random.default_rng(2), 1000, len(window))[0], 8, seed=2
    )

    def rounded(step):
        columns = np.rint(layers["input_weight"][:, :16] / step) * step
        return {**layers, **first_layer(sharing, columns, 0 * layers["input_shared"])}

    plain = next(net for net in map(rounded, range(1, 99)) if packed_length(net) <= size)
    ours, theirs = (
        np.var(Network(inputs, [32], net).values(states) - teacher.values(states) * 1.0)
        for net in (student, plain)
    )
    assert ours < 0.7 * theirs


@pytest.mark.parametrize("hidden", [[16], [12, 8]])
def test_stuck_units_are_revived_and_no_value_changes(hidden):
    inputs, states = load_inputs(OWARE, "one_hot"), sample_states(OWARE)
    start = initial_weights(inputs, hidden, 1)
    for name in {"input_bias", "hidden_bias"} & start.keys():
        start[name][..., :2], start[name][..., 2] = -4, 4
    trainer = Trainer(inputs, hidden, start, "cpu", decay=0)
    batch = encode(inputs, (states, np.ones(len(states), np.float32)), np.random.default_rng(1))
    before = trainer.loss(batch)
    assert unit_health(trainer.reading(batch[0])[0], hidden, batch[0]).dead_units > 0
    revive(trainer, batch[0])
    health = unit_health(trainer.reading(batch[0])[0], hidden, batch[0])
    assert not any(share for name, share in asdict(health).items() if name.endswith("units"))
    assert trainer.loss(batch).item() == pytest.approx(before.item(), abs=1e-5)


def test_the_visited_positions_lie_a_few_moves_from_their_root():
    rules, network = load_rules(CONNECT4), random_player(CONNECT4, "threats", [16]).network
    root = rules.position("3344")
    below, level = {}, [root]
    for depth in range(1, 5):
        level = [p.play(move) for p in level for move in p.legal_moves()]
        below |= {p.state[:16]: depth for p in level}
    found = network.visited(stack(rules, [root]), 12, seed=1)
    assert len({below[state[:16].tobytes()] for state in found}) > 1


def test_a_tied_net_stays_the_same_in_a_wider_one():
    shards = play_shards(CONNECT4, "threats", 1, 10_000)
    inputs, states = load_inputs(CONNECT4, "threats"), sample_states(CONNECT4)
    narrow, wide = (
        ValueLearner(LearnerSetup(inputs.game, inputs.name, [n], RECIPE, "cpu", 1))
        for n in (32, 40)
    )
    narrow.learn(shards, Pacing(0))
    wide.adopt(value_net(CONNECT4, "threats", [32], narrow.nets()["value"]), 0, 0)
    before, after = (
        Network(inputs, [width], one.nets()["value"]).values(states)
        for width, one in ((32, narrow), (40, wide))
    )
    assert (before == after).all()


@pytest.mark.parametrize(
    ("game", "encoder", "old", "new"),
    [(OWARE, "one_hot", [12, 8], [40, 12]), (CONNECT4, "threats", [16], [40])],
)
def test_a_wider_net_starts_with_exactly_the_old_values_and_uses_its_new_units(
    game, encoder, old, new
):
    shards = play_shards(game, encoder, 1, 10_000)
    inputs, states = load_inputs(game, encoder), sample_states(game)
    origin = random_player(game, encoder, old)
    learner = ValueLearner(LearnerSetup(inputs.game, inputs.name, new, RECIPE, "cpu", 1))
    learner.adopt(origin.net, 0, 0)
    assert (
        Network(inputs, new, learner.nets()["value"]).values(states)
        == origin.network.values(states)
    ).all()
    learner.learn(shards, Pacing(0))
    assert learner.nets()["value"]["output_weight"][:, old[-1] :].any()


def test_games_under_other_rules_are_not_learned():
    shards = play_shards(heaps(), "counts", 1, 100)
    replay = Replay(edited(heaps(), "last_heap == 2", "last_heap == 1"), 1, 0.5)
    with pytest.raises(UserError, match=r"The rules of heaps changed after .*0\.parquet"):
        replay.recall(shards)


def test_a_damaged_shard_is_skipped_and_those_that_left_the_window_are_named():
    shards = play_shards(OWARE, "one_hot", 5, 1000)
    shards[3] = shards[3]._replace(data=shards[3].data[:-30])
    replay = Replay(OWARE, 1, 0.5)
    sizes = [replay.take_in([shard])[0] for shard in shards]
    assert (sizes[3], len(replay.window)) == (0, sum(sizes))
    assert [complaint[:20] for complaint in replay.complaints] == ["3.parquet is damaged"]
    spans = sum(sizes), sizes[4] + sizes[2] + 1, sizes[4] + sizes[2], 1
    assert list(map(replay.oldest_within, spans)) == [0, 1, 2, 4]


def test_duplicate_games_are_counted_over_a_whole_iteration():
    (shard,) = play_shards(OWARE, "one_hot", 1, 2000)
    learner = ValueLearner(LearnerSetup(OWARE, "one_hot", [16], RECIPE, "cpu", 1))
    shares = [learner.learn([shard], Pacing(0)).duplicate_games for _ in range(5)]
    assert shares[-1] == pytest.approx(1 - (1 - shares[0]) / 5)
    learner.end_iteration()
    assert learner.learn([shard], Pacing(0)).duplicate_games == shares[0]


def test_a_past_is_counted_in_all_its_shards_whatever_the_newest_holds():
    shards = [*play_shards(OWARE, "one_hot", 2, 5000), *play_shards(OWARE, "one_hot", 1, 10)]
    store = ShardStore(Folder.local("run"))
    for data in (*(shard.data for shard in shards), b"damaged"):
        store.publish(data)
    assert store.positions_before(4) == store.played == Replay(OWARE, 16, 0).take_in(shards)[0]
