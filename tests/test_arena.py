import contextlib
import random
import shlex
import sys
import time
from dataclasses import replace
from itertools import islice
from statistics import fmean

import psutil
import pytest

from pocketzero.arena.lookup import find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.openings import openings
from pocketzero.arena.players import MctsPlayer, RandomPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.referee import Late, ProgramPlayer
from pocketzero.arena.statistics import SequentialTest, elo, expected_score, interval
from pocketzero.engine.game import find_game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.player import Limit
from pocketzero.engine.rules import load_rules
from pocketzero.engine.settings import Clock
from support import ARENA_GAMES, heaps, random_player

CONNECT4 = find_game("connect4")


def simulated_pairs(chance, score, count, linked):
    """In a linked pair both games have the same winner, which is the worst case."""
    firsts = (chance.random() < score for _ in range(count))
    return [(won + (won if linked else chance.random() < score)) / 2 for won in firsts]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(("score", "count"), [(0.5, 10), (0.5, 200), (0.9, 50), (0.99, 100)])
def test_intervals_cover_the_true_score(score, count, linked):
    chance = random.Random(1)
    bounds = (interval(simulated_pairs(chance, score, count, linked)) for _ in range(500))
    assert fmean(low <= score <= high for low, high in bounds) > 0.925


@pytest.mark.parametrize(("difference", "right"), [(-30, False), (30, True)])
def test_the_sequential_test_keeps_its_error_rate(difference, right):
    chance, test, verdicts = random.Random(1), SequentialTest(-30, 30), []
    for _ in range(300):
        pairs = []
        while (verdict := test.verdict(pairs)) is None:
            pairs += simulated_pairs(chance, expected_score(difference), 16, linked=False)
        verdicts.append(verdict)
    assert fmean(verdict is right for verdict in verdicts) > 0.93


def test_elo_and_ratings():
    assert elo(0.75) == pytest.approx(190.85, abs=0.01)
    truth = [0, 300, 200, 650]
    matches = [
        {"a": a, "b": b, "games": 10_000, "score": expected_score(truth[a] - truth[b])}
        for a, b in ((1, 0), (2, 1), (3, 2), (3, 1))
    ]
    assert [rating for rating, _ in ratings(4, matches)] == pytest.approx(truth, abs=1)
    (_, (sweep, margin)) = ratings(2, [{"a": 1, "b": 0, "games": 100, "score": 1.0}])
    assert 600 < sweep < 1200
    assert margin > 100


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_openings_are_seeded_and_lead_to_different_positions(name):
    rules = load_rules(find_game(name))
    first, again, other = (list(islice(openings(rules, seed), 500)) for seed in (1, 1, 2))
    assert first == again != other
    inputs = load_inputs(rules.game, next(iter(rules.game.encoders)))
    boards = {tuple(inputs.active(rules.position(o.moves, o.setup))) for o in first}
    assert len(boards) > (480 if name == "paper_soccer" else 490)  # A loop has two directions.


def test_openings_repeat_rather_than_grow_past_the_longest():
    found = list(islice(openings(load_rules(find_game("dandelions")), 1), 1000))
    assert {len(opening.moves) for opening in found} == {2}
    assert len({opening.moves for opening in found[:200]}) > 190


def test_a_small_game_does_not_run_out_of_openings():
    assert len(list(islice(openings(load_rules(heaps()), 1), 3000))) == 3000


def test_a_player_draws_its_pairs_with_itself_on_any_number_of_threads():
    player = random_player(CONNECT4, "threats", [16])
    match = Match(CONNECT4, player, player, Limit(evals=50))
    one, two = (play_match(match, 39, 1, on_threads(count)) for count in (1, 2))
    assert [game.moves for game in one.games] == [game.moves for game in two.games]
    assert (one.score, one.figures()["distinct_games"]) == (0.5, 40)


def test_a_clear_match_stops_early():
    match = Match(CONNECT4, MctsPlayer(CONNECT4, 1), RandomPlayer(CONNECT4), Limit(evals=30))
    result = play_match(match, 1000, 1, on_threads(2), SequentialTest(-15, 15))
    assert len(result.games) <= 128
    assert result.interval[0] > 0.5


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("pass", "ended without an answer"),
        ("print('nonsense')", "'nonsense', is illegal"),
        ("while True: print('x' * 1000, end='')", "printed a line of over"),
        ("import os, time; os.fork(); time.sleep(60)", "no answer within 1000 ms"),
    ],
)
def test_a_broken_program_forfeits_and_leaves_nothing_behind(script, reason, tmp_path):
    command = shlex.join([sys.executable, "-c", script, str(tmp_path)])
    match = Match(
        CONNECT4, find_player(CONNECT4, f"cmd:{command}"), RandomPlayer(CONNECT4), Limit()
    )
    result = play_match(match, 2, 1, on_threads(1))
    assert result.score == 0
    assert [reason in str(fault) for fault in result.forfeits(0)] == [True, True]
    time.sleep(0.1)
    running = (process.info["cmdline"] or [] for process in psutil.process_iter(["cmdline"]))
    assert not any(str(tmp_path) in words for words in running)


def test_paired_games_share_a_deal():
    game = find_game("onitama")
    match = Match(game, RandomPlayer(game), RandomPlayer(game), Limit())
    pairs = play_match(match, 40, 1, on_threads(1)).pairs
    assert all(first.setup == second.setup for first, second in pairs)
    assert len({first.setup for first, _ in pairs}) == 20


@pytest.mark.parametrize(
    ("work", "late"), [("time.sleep(0.2)", False), ("while time.process_time() < 0.2: pass", True)]
)
def test_a_patient_referee_counts_only_cpu_time(work, late):
    script = f"import time\n{work}\nprint(4, flush=True)\ntime.sleep(9)"
    player = ProgramPlayer(CONNECT4, (sys.executable, "-S", "-c", script), "slow", patient=True)
    seat = replace(player, game=replace(CONNECT4, clock=Clock(100, 100, 0))).seat()
    with pytest.raises(Late) if late else contextlib.nullcontext():
        assert seat.move(load_rules(CONNECT4).position(), Limit()).moves == ("4",)
    seat.end()
