"""`review`, against positions whose exact results are known."""

import json
from pathlib import Path

import pytest

import pocketzero as pz
from pocketzero.arena.lookup import find_player
from pocketzero.arena.review import review_game
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.files import read_games, read_starts
from pocketzero.engine.rules.logs import parse_log
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from support import heaps, random_player, records, run, run_json

CONNECT4 = find_game("connect4")
RULES = load_rules(CONNECT4)
FLOOR = [
    "3",
    "3",
    "4",
    "4",
    "5",
    "5",
    "6",
]  # Seat 1's second move lets seat 0 have three with two free ends.


def thrown_games():
    """Yield solved draws, each with a game that a losing move begins and the net finishes."""
    seat = find_player(CONNECT4, "student").seat()
    for record in records("connect4.solved"):
        position = RULES.position(record["moves"])
        losing = sorted(set(position.legal_moves()) - set(record["best"]))
        if record["value"] == 0 and losing:
            end = position.play(losing[len(record["moves"]) % len(losing)])
            seat.begin(seed=1)
            while not end.over:
                end = seat.move(end, Limit(evals=200_000))
            yield record, end


def test_it_names_the_move_that_threw_a_solved_game_away():
    seat, count = find_player(CONNECT4, "teacher").seat(), 0
    for record, end in thrown_games():
        decisive = review_game(seat, end, Limit(evals=10_000)).decisive
        assert (decisive.ply, decisive.seat) == (len(record["moves"]), len(record["moves"]) % 2)
        assert decisive.best in record["best"]
        count += 1
    assert count >= 10


def test_a_proof_is_carried_back_through_turns_of_several_steps():
    game = heaps()
    end = load_rules(game).position(["a2", "b1", "b2"], "230")
    assert end.result == -1  # After its first step, seat 0 could have taken the whole second heap.
    player = random_player(game, "counts", [8])
    found = review_game(player.seat(), end, Limit(evals=100))
    assert found.mistakes == [found.decisive] == [pz.Mistake(1, 0, "b1", "b3", 2)]

    Path("net.safetensors").write_bytes(player.net.encode())
    Path("log").write_text(json.dumps({"setup": "230", "moves": end.moves}))
    said = run("review", game.path, "log", "--player", "net.safetensors", "--ms", 5).stdout
    assert "at move 2: seat 0 played a2; b1, and a2; b3 is better" in said


def test_the_command_reads_a_bots_lines_among_other_text():
    lines = [{"id": "a", "evals": 1, "moves": FLOOR[:ply]} for ply in (1, 3, 5)]
    lines.append({"id": "a", "evals": 1, "moves": ["4"]})
    log = "".join(
        f"Standard Error Stream {{1}}:\r\n> {json.dumps(line)} <\r\n3\r\n" for line in lines
    )
    lost, begun = run_json("review", "connect4", "-", "--ms", 5, input=log)
    assert (lost["result"], begun["result"]) == (None, None)
    assert lost["decisive"]["seat"] == 1
    assert lost["decisive"] in lost["mistakes"]
    assert set(lost["decisive"]) == {"ply", "seat", "played", "best", "loss"}
    losses = [mistake["loss"] for mistake in lost["mistakes"]]
    assert losses == sorted(losses, reverse=True)


def test_saved_games_that_begin_alike_stay_apart():
    Path("games").write_text("".join(f'{{"moves": {json.dumps(FLOOR[:n])}}}\n' for n in (2, 7)))
    assert [found.result for found in pz.review("connect4", "games", ms=1)] == [None, 1]
    assert "Game 2: seat 0 won.\n  It was lost at" in run("review", "connect4", "games").stdout


def test_a_referees_log_is_one_game():
    log = {"game": "connect4", "moves": FLOOR, "errors": {"0": ['{"evals": 1, "moves": []}']}}
    Path("log").write_text(json.dumps(log, indent=1))
    assert [game.moves for game in read_games(RULES, "log")] == [tuple(FLOOR)]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("nothing\n", "holds no game"),
        ('{"moves": ["4"]}\n{"moves": ["4"', "line 2: This is not JSON"),
        ('{"game": "oware", "moves": ["4"]}', "a game of oware, not connect4"),
        ('{"moves": ["4", "x"]}', "Move 2, 'x', is illegal"),
    ],
)
def test_a_bad_log_is_named(text, complaint):
    Path("log").write_text(text)
    with pytest.raises(UserError, match=complaint):
        pz.review("connect4", "log")


@pytest.mark.parametrize(
    "written",
    [
        lambda games: json.dumps(games),
        lambda games: json.dumps(games, indent=2),
        lambda games: "\n".join(json.dumps(game, indent=2) for game in games),
        lambda games: "".join(f'{{"debug": inf}}\n{json.dumps(game)},\n' for game in games),
    ],
)
def test_games_are_found_however_their_json_is_laid_out(written):
    Path("log").write_text(written([{"moves": FLOOR}, {"moves": [4, "steal"]}]))
    assert [game.moves for game in read_games(RULES, "log")] == [tuple(FLOOR), ("4", "STEAL")]


def test_the_output_after_a_bots_last_line_completes_its_game():
    line = json.dumps({"id": "a", "evals": 1, "moves": FLOOR[:5]})
    answers = "".join(f"Standard Output Stream:\n{move}\n" for move in ("5 hello", "6", "2"))
    Path("log").write_text(f"Standard Output Stream:\n4\n{line}\n{answers}")
    assert [game.moves for game in read_games(RULES, "log")] == [tuple(FLOOR)]


def test_a_move_that_the_match_imposed_is_not_blamed_on_a_player():
    Path("log").write_text(json.dumps({"moves": FLOOR, "opening": 4}))
    said = run("review", "connect4", "log", "--ms", 5).stdout
    assert "It was lost at move 4: the match's opening played 4" in said


@pytest.mark.parametrize("written", [int, float, str])
def test_a_logs_numbers_may_be_spelled_otherwise(written):
    forfeit = {"seat": written(0), "reason": "late"}
    text = json.dumps({"moves": FLOOR, "opening": written(4), "result": written(1)})
    won, forfeited = parse_log(text + json.dumps({"moves": [], "forfeit": forfeit}), "log").games
    assert (won.opening, won.result, forfeited.result) == (4, 1, -1)


def test_openings_in_an_array_get_a_message_that_names_the_cause():
    Path("openings").write_text(json.dumps([{"moves": ["4"]}], indent=1))
    with pytest.raises(UserError, match=r"line 1: .* one JSON object, with no array"):
        read_starts(RULES, "openings")
