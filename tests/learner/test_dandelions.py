"""The solver, the two q_networks and their runs."""

import json
import math
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import torch

from pocketzero.arena.lookup import find_net_player, find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.nets import net_player, new_net
from pocketzero.conf.schema import Learner
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.qnets import SEATS
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.learner.methods.q import QLearner, q_loss
from pocketzero.learner.models.model import first_units, outputs
from pocketzero.learner.models.quantise import to_floats
from pocketzero.learner.recipe import LearnerSetup, Pacing, QRecipe, Recipe
from pocketzero.storage.nets import Architecture
from support import DATA, QUIET, positions, random_layers, records, run, run_json, shard_of

GAME = find_game("dandelions")
SQUARES = [column + row for row in "12345" for column in "abcde"]
WINDS = {"N": (0, -1), "NE": (1, -1), "E": (1, 0), "SE": (1, 1)}
WINDS |= {"S": (0, 1), "SW": (-1, 1), "W": (-1, 0), "NW": (-1, -1)}
ACTIONS = {move: number for moves in (SQUARES, WINDS) for number, move in enumerate(moves)}
STYLE = SelfPlayStyle(evals=1, opening_plies=0, temperature=0.3, side_games=0, side_plies=1)


def random_q_player(hidden):
    nets = {
        name: random_layers(GAME, "plain", hidden, seed=count, outputs=count)
        for name, count in zip(SEATS, (25, 8), strict=True)
    }
    return net_player(
        GAME,
        new_net(GAME, "plain", Architecture("q", hidden), nets, {"temperature": 0.3}),
        "random q_networks",
    )


def float_values(player, position):
    arrays = load_inputs(GAME, "plain").encode(stack(load_rules(GAME), [position]))
    weights = to_floats(player.net.nets[SEATS[position.mover]])
    active, heads = map(torch.from_numpy, arrays)
    values = outputs(weights, player.hidden, first_units(weights, active), heads)[0].tanh()
    return {move: values[ACTIONS[move]].item() for move in position.legal_moves()}


def test_the_inputs_follow_their_definitions():
    def seeded(flowers, wind):
        dx, dy = WINDS[wind]
        reached = ((f % 5 + k * dx, f // 5 + k * dy) for f in flowers for k in range(1, 5))
        return {5 * y + x for x, y in reached if 0 <= x < 5 and 0 <= y < 5}

    plain, prospects = load_inputs(GAME, "plain"), load_inputs(GAME, "prospects")
    assert plain.size == 58
    for position in positions(GAME):
        flowers, gusts = [ACTIONS[move] for move in position.moves[::2]], position.moves[1::2]
        seeds = set().union(*(seeded(flowers[: n + 1], wind) for n, wind in enumerate(gusts)))
        used = sorted(ACTIONS[wind] for wind in gusts)
        expected = [*flowers, *(25 + s for s in seeds - set(flowers)), *(50 + w for w in used)]
        assert plain.active(position) == sorted(expected)
        expected = [225 + wind for wind in used]
        for square in set(range(25)) - seeds - set(flowers):
            winds = [ACTIONS[w] for w in WINDS if w not in gusts and square in seeded(flowers, w)]
            expected += [25 * kind + square for kind in [*winds, 8]] if len(winds) < 2 else []
        assert prospects.active(position) == sorted(expected)


def test_outlook_counts_what_each_move_saves():
    prospects, outlook = load_inputs(GAME, "prospects"), load_inputs(GAME, "outlook")
    first_saved = prospects.size + 2 * 8 * 26

    def at_risk(position):
        return sum(200 <= number < 225 for number in prospects.active(position))

    for position in positions(GAME, 10):
        active = outlook.active(position)
        assert [n for n in active if n < prospects.size] == prospects.active(position)
        assert prospects.size + 26 * (len(position.moves) // 2) + at_risk(position) in active
        for move in position.legal_moves():
            if (after := position.play(move)).over:
                continue
            saved = min(at_risk(position) - at_risk(after), 15)
            first = first_saved + 15 * (25 * position.mover + ACTIONS[move])
            counts = [n - first + 1 for n in active if first <= n < first + 15]
            assert counts == ([saved] if saved else [])


def test_the_solver_agrees_with_the_solved_positions():
    rules, perfect = load_rules(GAME), find_player(GAME, "perfect").seat()
    assert rules.position().exact_result() == 1
    for case in records("dandelions.solved"):
        position = rules.position(case["moves"])
        value, legal = position.exact_result(), position.legal_moves()
        assert {m for m in legal if position.play(m).exact_result() == value} == set(case["best"])
        perfect.begin(1)
        assert perfect.think(position, Limit()).move in case["best"]


def test_the_solver_agrees_with_plain_minimax_late_in_a_game():
    def minimax(position):
        if position.over:
            return position.result
        wanted, after = 1 - 2 * position.mover, map(position.play, position.legal_moves())
        return wanted if any(minimax(other) == wanted for other in after) else -wanted

    late = [position for position in positions(GAME, 60) if len(position.moves) >= 10]
    assert [p.exact_result() for p in late] == [minimax(p) for p in late]


def test_a_lost_perfect_player_leaves_the_fewest_winning_replies_with_random_ties():
    seat, varied = find_player(GAME, "perfect").seat(), 0
    lost = [p for p in positions(GAME, 60) if len(p.moves) in (7, 9) and p.exact_result() == 1]
    for position in lost:
        afters = {move: position.play(move) for move in position.legal_moves()}
        replies = {
            move: sum(after.play(reply).exact_result() == 1 for reply in after.legal_moves())
            for move, after in afters.items()
            if not after.over
        }
        chosen = set()
        for seed in range(40):
            seat.begin(seed)
            chosen.add(seat.think(position, Limit()).move)
        assert chosen == {move for move, count in replies.items() if count == min(replies.values())}
        varied += len(chosen) > 1
    assert varied > 3


@pytest.mark.parametrize("hidden", [[20], [40, 12]])
def test_the_engines_targets_are_bellmans(hidden):
    player, cases = random_q_player(hidden), list(positions(GAME, 3))
    states = stack(load_rules(GAME), cases)
    movers, targets = player.qnets.targets(states, np.zeros(len(cases), np.uint8), 0.9)
    assert movers.tolist() == [position.mover for position in cases]
    for position, row in zip(cases, targets, strict=True):
        expected = np.full(25, np.nan)
        for move in position.legal_moves():
            after = position.play(move)
            expected[ACTIONS[move]] = (
                after.result * (1 - 2 * position.mover)
                if after.over
                else -0.9 * max(float_values(player, after).values())
            )
        np.testing.assert_allclose(row, expected, atol=0.005)


def test_illegal_moves_take_no_part_in_the_loss():
    logits = torch.zeros(1, 3, requires_grad=True)
    q_loss(logits, torch.tensor([[1, math.nan, -1]])).backward()
    assert logits.grad.sign().tolist() == [[-1, 0, 1]]


def test_self_play_draws_from_the_softmax_or_plays_one_seat_at_random():
    player = random_q_player([20])
    weights = {
        m: math.exp(math.atanh(v) / 0.3)
        for m, v in float_values(player, next(positions(GAME))).items()
    }
    games = player.self_play(STYLE, 1, 140_000, math.inf)["moves"].to_pylist()
    firsts = Counter(moves[0] for moves in games)
    for move, weight in weights.items():
        assert firsts[move] / len(games) == pytest.approx(weight / sum(weights.values()), abs=0.015)

    blind = replace(STYLE, temperature=0, against_random=True)
    flags = player.self_play(blind, 1, 2000, math.inf)["random"].to_pylist()
    assert {(any(game[::2]), any(game[1::2])) for game in flags} == {(True, False), (False, True)}


def test_q_networks_judge_a_position_and_its_mirror_image_alike():
    mirror = str.maketrans("abdeEW", "edbaWE")
    nets, rules = random_q_player([20]).qnets, load_rules(GAME)
    for position in positions(GAME, 3):
        image = nets.move_logits(rules.position(m.translate(mirror) for m in position.moves))
        assert {m.translate(mirror): v for m, v in image.items()} == nets.move_logits(position)


def test_the_q_networks_learn_and_a_checkpoint_continues_exactly():
    player = random_q_player([20])
    a, b = ([shard_of(player, STYLE, ord(name), 30_000)] for name in "ab")
    recipe = Recipe(**asdict(Learner(batch=256, reuse=6, window_megabytes=16)))
    setup = LearnerSetup(GAME, "prospects", [32, 32], recipe, "cpu", 1)
    one, other = (QLearner(setup, QRecipe(20, 1, threads)) for threads in (1, 2))
    one.learn(a, Pacing(0))
    other.restore(one.checkpoint(), "the checkpoint")
    other.recall(a)
    assert one.learn(b, Pacing(0.5)) == other.learn(b, Pacing(0.5))
    learned = net_player(
        GAME,
        new_net(GAME, "prospects", Architecture("q", [32, 32]), one.nets(), player.net.search),
        "learned",
    )
    # Values spread back from the end, and aimless games teach little more than their last gusts.
    late = (position for position in positions(GAME, 400) if len(position.moves) in (11, 13))
    results = ((p, {m: p.play(m).exact_result() for m in p.legal_moves()}) for p in late)
    cases = [(p, values) for p, values in results if len(set(values.values())) == 2]
    before, after = (
        fmean(values[nets.opinions(p)[0].move] == -1 for p, values in cases)
        for nets in (player, learned)
    )
    assert after > max(0.85, before + 0.2)


def test_the_shipped_q_networks_play_nearly_perfectly():
    teacher, perfect = find_net_player(GAME, "teacher"), find_player(GAME, "perfect")
    figures = play_match(Match(GAME, teacher, perfect, Limit()), 100, 1, on_threads(1)).figures()
    assert (figures.seat0_score >= 0.98, figures.seat1_score) == (True, 0)
    answers = run_json("analyse", "dandelions", "--positions", DATA / "dandelions.solved.jsonl.gz")
    cases = records("dandelions.solved")
    assert sum(a["move"] in case["best"] for a, case in zip(answers, cases, strict=True)) >= 194
    for answer, case in zip(answers, cases, strict=True):
        values = {row["move"]: row["value"] for row in answer["moves"]}
        assert (len(values), values[answer["move"]]) == (case["legal"], max(values.values()))
        assert sum(row["probability"] for row in answer["moves"]) == pytest.approx(1)


def test_a_run_trains_both_q_networks_and_continues():
    words = [
        "train",
        "game=dandelions",
        "teacher.hidden=[32,32]",
        *QUIET,
        "selfplay.positions=60000",
    ]
    assert "As seat 1:" in run(*words, "iterations=2").stdout
    run("train", "run.dir=runs/dandelions", "iterations=3")
    folder = Path("runs/dandelions")
    history = json.loads((folder / "run.json").read_text())["history"]
    assert len(history) == 3
    assert all(0 < metrics[f"exact_moves_seat{seat}"] < 1 for metrics in history for seat in (0, 1))
    assert set(find_net_player(GAME, str(folder)).net.nets) == set(SEATS)
    assert not (folder / "bot.cpp").exists()
    for words in (["export", "dandelions", "--player", folder], ["distill", f"run.dir={folder}"]):
        assert "There is no arena for dandelions" in run(*words, status=2).stderr
