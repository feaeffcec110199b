import contextlib
import json
import random
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

import pytest

import pocketzero as pz
from pocketzero.arena.lookup import find_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.openings import FirstPosition, LevelOpenings, RandomOpenings
from pocketzero.arena.players import MctsPlayer, RandomPlayer
from pocketzero.arena.programs import Late, ProgramPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.results import Played, Result
from pocketzero.arena.statistics import SequentialTest, elo, expected_score, interval
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.definition.settings import Clock
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.play.searcher import Limit, Searcher
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.storage.records import MatchRecord
from support import ARENA_GAMES, heaps, random_player, run, run_json, with_patient_clock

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
    first, again, other = (
        list(islice(RandomOpenings().supply(rules, seed), 500)) for seed in (1, 1, 2)
    )
    assert first == again != other
    inputs = load_inputs(rules.game, next(iter(rules.game.encoders)))
    boards = {tuple(inputs.active(rules.position(o.moves, o.setup))) for o in first}
    assert len(boards) > (480 if name == "paper_soccer" else 490)  # A loop has two directions.


def test_openings_repeat_rather_than_grow_past_the_longest():
    found = list(islice(RandomOpenings().supply(load_rules(find_game("dandelions")), 1), 1000))
    assert {len(opening.moves) for opening in found} == {2}
    assert len({opening.moves for opening in found[:200]}) > 190


def test_a_judge_picks_openings_that_decide_fewer_pairs():
    game = find_game("yavalath")
    student, plain = find_player(game, "student"), load_rules(game)
    weaker = random_player(game, "tuples", [16])

    def lead(openings):
        match = Match(game, weaker, weaker, Limit(evals=1), openings)
        starts = {pair[0].moves[:2] for pair in play_match(match, 40, 1, on_threads(1)).pairs}
        assert len(starts) == 20
        deep = Limit(evals=20_000)
        return fmean(abs(student.seat().think(plain.position(s), deep).value) for s in starts)

    assert lead(LevelOpenings(student)) < lead(RandomOpenings()) / 2


def test_a_small_game_does_not_run_out_of_openings():
    assert len(list(islice(RandomOpenings().supply(load_rules(heaps()), 1), 3000))) == 3000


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


def test_repeats_of_one_game_never_narrow_an_interval():
    def pair(first, second):
        games = ((0, first), (1, second))
        return tuple(Played("", (str(n),), True, seat, n % 2, None, [], []) for seat, n in games)

    def width(pairs):
        low, high = Result(pairs, "start").interval
        return high - low

    different = [pair(n, n // 2 + 100 * n) for n in range(50)]
    assert width(different * 10) == pytest.approx(width(different))
    one_seat_repeats = [pair(1, n) for n in range(1000, 1450)]
    assert width(different + one_seat_repeats) > width(different)


@pytest.mark.parametrize("limit", [Limit(evals=2000), Limit(ms=0.3)])
def test_games_from_the_first_position_differ_by_their_players(limit):
    player = find_player(CONNECT4, "student:book=0")
    match = Match(CONNECT4, player, player, limit, FirstPosition())
    result = play_match(match, 60, 1, on_threads(1))
    assert result.figures().distinct_games > 30
    assert all(sum(game.thought_moves) == len(game.moves) for game in result.games)


def test_odds_give_a_more_evaluations():
    words = ["match", "connect4", "mcts", "mcts", "--evals", 20, "--games", 60]
    (more,), (fewer,) = (run_json(*words, "--odds", odds) for odds in (30, 0.1))
    assert fewer["score_high"] < 0.5 < more["score_low"]
    assert more["openings"] == "random"


def test_a_match_begins_in_the_positions_of_a_file():
    Path("lines").write_text('{"moves": ["4", "4"]}\n{"moves": [0, "STEAL", 8]}\n')
    result = pz.match(CONNECT4, "mcts", "mcts", 12, evals=50, openings="lines", save="games")
    games = [json.loads(line)["moves"] for line in Path("games").read_text().splitlines()]
    assert sum(moves[:2] == ["4", "4"] for moves in games) == 6
    assert sum(moves[:3] == ["0", "STEAL", "8"] for moves in games) == 6
    assert (result.openings, result.distinct_games) == ("lines", 12)


@pytest.mark.parametrize("game", [CONNECT4, heaps()])
def test_level_openings_need_no_judge(game):
    assert pz.match(game, "random", "random", 4, evals=1, openings="level").openings == "level"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"openings": "strat"}, "Choose from: start, level, random"),
        ({"openings": "start", "judge": "student"}, "cannot go with 'start'"),
        ({"openings": "ended"}, "line 1: The game is over"),
        ({"odds": 0}, "odds needs a number"),
    ],
)
def test_bad_openings_and_odds_are_named(options, complaint):
    Path("ended").write_text(json.dumps({"moves": list("0101010")}))
    with pytest.raises(UserError, match=complaint):
        pz.match(CONNECT4, "random", "random", 2, **options)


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


def test_a_patient_referee_allows_for_the_ticks_of_cpu_time():
    """Each turn takes 97 of its 100 ms, which ticks of 10 ms often show as 100 or 110."""
    script = """if True:
        import time
        for line in iter(input, None):
            if line == "9":  # The count of the moves, which comes once in each turn.
                end = time.process_time() + 0.097
                while time.process_time() < end:
                    pass
                print(4, flush=True)"""
    game = replace(CONNECT4, clock=Clock(1000, 100, 0))
    seat = ProgramPlayer(game, (sys.executable, "-S", "-c", script), "close", patient=True).seat()
    first = load_rules(CONNECT4).position()
    assert {seat.move(first, Limit()).moves for _ in range(15)} == {("4",)}
    seat.end()


@pytest.mark.parametrize(
    ("game", "setup", "expected"),
    [(heaps(), "111", [70, 21, 6.3]), (CONNECT4, "", [100, 100, 100])],
)
def test_the_steps_of_a_turn_share_its_time_as_in_a_bot(game, setup, expected, monkeypatch):
    """In Heaps, these three moves are one turn. Each search uses up all that it is given."""
    given, think = [], Searcher.think

    def noting(searcher, limit):
        given.append(limit.ms)
        return think(searcher, limit)

    monkeypatch.setattr(Searcher, "think", noting)
    monkeypatch.setattr(time, "perf_counter", lambda: 1 + sum(given) / 1000)
    seat, position = RandomPlayer(game).seat(), load_rules(game).position(setup=setup)
    for _ in expected:
        position = seat.move(position, Limit(ms=100))
    assert given == pytest.approx(expected)
