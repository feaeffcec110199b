import contextlib
import json
import random
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

import pytest

from pocketzero.arena.lookup import find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.openings import openings
from pocketzero.arena.players import MctsPlayer, RandomPlayer
from pocketzero.arena.programs import Late, ProgramPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.statistics import SequentialTest, elo, expected_score, interval
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.definition.settings import Clock
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules
from pocketzero.storage.records import MatchRecord
from support import ARENA_GAMES, heaps, random_player, run, with_patient_clock

CONNECT4 = find_game("connect4")


def simulated_pairs(chance, score, count, kind):
    """In a linked pair both games have the same winner, which is the worst case."""

    def game():
        draws = min(0.6, 2 * (1 - score)) * (kind == "drawish")
        return chance.choices(
            (1, 0.5, 0), (score - draws / 2, draws, max(0, 1 - score - draws / 2))
        )[0]

    firsts = (game() for _ in range(count))
    return [(first + (first if kind == "linked" else game())) / 2 for first in firsts]


KINDS = ["plain", "linked", "drawish"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("score", "count"), [(0.5, 10), (0.5, 200), (0.9, 50), (0.99, 100)])
def test_intervals_cover_the_true_score(score, count, kind):
    chance = random.Random(1)
    bounds = (interval(simulated_pairs(chance, score, count, kind)) for _ in range(500))
    assert fmean(low <= score <= high for low, high in bounds) > 0.925


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("difference", "right"), [(-30, False), (30, True)])
def test_the_sequential_test_keeps_its_error_rate(difference, right, kind):
    chance, test, verdicts = random.Random(1), SequentialTest(-30, 30), []
    for _ in range(300):
        pairs = []
        while (verdict := test.verdict(pairs)) is None:
            pairs += simulated_pairs(chance, expected_score(difference), 16, kind)
        verdicts.append(verdict)
    assert fmean(verdict is right for verdict in verdicts) > 0.93


def test_elo_and_ratings():
    assert elo(0.75) == pytest.approx(190.85, abs=0.01)
    truth = [0, 300, 200, 650]
    matches = [
        MatchRecord(a, b, 10_000, expected_score(truth[a] - truth[b]))
        for a, b in ((1, 0), (2, 1), (3, 2), (3, 1))
    ]
    assert [rating for rating, _ in ratings(4, matches)] == pytest.approx(truth, abs=1)
    (_, (sweep, margin)) = ratings(2, [MatchRecord(1, 0, 100, 1.0)])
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


def test_a_judge_picks_openings_that_decide_fewer_pairs():
    game = find_game("yavalath")
    student, plain = find_player(game, "student"), load_rules(game)
    weaker = random_player(game, "tuples", [16])

    def lead(judge):
        match = Match(game, weaker, weaker, Limit(evals=1), judge=judge)
        starts = {pair[0].moves[:2] for pair in play_match(match, 40, 1, on_threads(1)).pairs}
        assert len(starts) == 20
        deep = Limit(evals=20_000)
        return fmean(abs(student.seat().think(plain.position(s), deep).value) for s in starts)

    assert lead(student) < lead(None) / 2


def test_a_small_game_does_not_run_out_of_openings():
    assert len(list(islice(openings(load_rules(heaps()), 1), 3000))) == 3000


def test_a_player_draws_its_pairs_with_itself_on_any_number_of_threads():
    player = random_player(CONNECT4, "threats", [16])
    match = Match(CONNECT4, player, player, Limit(evals=50))
    one, two = (play_match(match, 39, 1, on_threads(count)) for count in (1, 2))
    assert [game.moves for game in one.games] == [game.moves for game in two.games]
    assert (one.score, one.figures().distinct_games) == (0.5, 40)


def test_a_clear_match_stops_early():
    match = Match(CONNECT4, MctsPlayer(CONNECT4, 1), RandomPlayer(CONNECT4), Limit(evals=30))
    result = play_match(match, 1000, 1, on_threads(2), SequentialTest(-15, 15))
    assert len(result.games) <= 128
    assert result.interval[0] > 0.5


def test_a_match_names_forfeits_and_saves_its_games():
    words = ["match", "connect4", "cmd:yes 0", "random", "--games", 20, "--save", "games"]
    done = run(*words)
    saved = [json.loads(line) for line in Path("games").read_text().splitlines()]
    lost = [game for game in saved if game["forfeit"]]
    assert len(saved) == 20
    assert lost
    assert f"forfeited {len(lost)} games. B took" in done.stdout
    assert "'0', is illegal" in done.stderr
    assert "ignored the opening" in done.stderr
    for game in saved:
        end = load_rules(CONNECT4).position(game["moves"])
        assert game["players"][game["a_seat"]] == "cmd:yes 0"
        assert game["result"] == end.result
        assert not game["forfeit"] or game["forfeit"]["seat"] == game["a_seat"] == end.mover
    assert "exists already" in run(*words, status=2).stderr


def test_repeated_games_are_no_evidence():
    players = (find_player(with_patient_clock(CONNECT4), f"cmd:yes {move}") for move in (0, 9))
    figures = play_match(Match(CONNECT4, *players, Limit()), 20, 1, on_threads(2)).figures()
    assert (figures.score, figures.distinct_games, figures.b_forfeits) == (1, 2, 20)
    assert figures.score_low < 0.5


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
