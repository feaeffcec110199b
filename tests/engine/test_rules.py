import json
import random
from functools import reduce

import pyspiel
import pytest

from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import IllegalMove, Position, load_rules
from support import ARENA_GAMES, DATA, GAMES, TRANSCRIPTS_ONLY, monsters, records, start


@pytest.mark.parametrize("name", GAMES)
def test_recorded_games(name):
    games = records(f"{name}.games")
    assert len(games) == TRANSCRIPTS_ONLY.get(name, 400)
    for game in games:
        position = start(name, game)
        for move, count in zip(game["moves"], game["legal_counts"], strict=True):
            assert position.result is None
            assert count is None or position.perft(1) == [count]
            position = position.play(move)
        assert position.result == game["result"]
        assert position.legal_moves() == []


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_the_referees_input(name):
    rules = load_rules(find_game(name))
    for game in records(f"{name}.transcripts"):
        assert [rules.intro(0), rules.intro(1)] == game.get("init", [[], []])
        position = start(name, game)
        for turn in game["turns"]:
            sent = rules.normalise(turn["input"])
            assert sorted(sent) == sorted(turn["input"])
            assert sent == turn["input"] or name in TRANSCRIPTS_ONLY  # Those two shuffle.
            assert (position.mover, position.prompt()) == (turn["seat"], sent)
            if name not in ("paper_soccer", *TRANSCRIPTS_ONLY):
                assert sorted(position.legal_moves()) == sorted(turn["legal"])
            position = position.play_reply(turn["output"])
        assert position.result == game["result"]


@pytest.mark.parametrize("name", sorted(set(ARENA_GAMES) - {"paper_soccer", *TRANSCRIPTS_ONLY}))
def test_perft(name):
    cases = json.loads((DATA / "perft.json").read_text())[name]
    for case in cases["start"] + cases["midgame"]:
        position = reduce(Position.play, case["moves"], start(name, case))
        assert position.perft(len(case["leaves"])) == case["leaves"]


def test_paper_soccers_perft():
    rules = load_rules(find_game("paper_soccer"))
    facts = json.loads((DATA / "paper_soccer.perft.json").read_text())
    for case in [facts, *facts["positions"]]:
        assert rules.position(case.get("moves", [])).perft(len(case["counts"])) == case["counts"]
    for case in monsters():
        assert rules.position(case["moves"]).perft(1) == [case["distinct_turns"]]


@pytest.mark.parametrize(
    ("name", "line", "move"),
    [
        ("connect4", "steal", "STEAL"),
        ("connect4", "-2", "STEAL"),
        ("connect4", "3 a message", "3"),
        ("connect4", " 3", None),
        ("connect4", "9", None),
        ("connect4", "3\0", None),
        ("connect4", "", None),
        ("oware", "3", "3"),
        ("oware", "3 ", None),
        ("oware", "3 a message", None),
        ("oware", "7", None),
        ("yavalath", "4 4", "4 4"),
        ("yavalath", "8 4 a message", "8 4"),
        ("yavalath", "5 0", None),
        ("yavalath", "4  4", None),
        ("onitama", "2 a5b4", None),
        ("onitama", "1 a5a4", "1 A5A4"),
        ("onitama", "1 A5A4 a message", "1 A5A4"),
        ("onitama", "1 A5A4 ", None),
        ("onitama", "1 PASS", None),
        ("uttt", "3 3", "3 3"),
        ("uttt", "3 3 a message", "3 3"),
        ("uttt", "3 3 ", None),
        ("uttt", " 3 3", None),
        ("uttt", "0 0", None),
        ("othello", " C 3", "c3"),
        ("othello", "c3 MSG hello", "c3"),
        ("othello", "c3 hello", None),
        ("othello", "pass", None),
        ("paper_soccer", "3", "3"),
        ("paper_soccer", "3 ", None),
        ("paper_soccer", "4", None),
        ("paper_soccer", "33", None),
        ("paper_soccer", "", None),
    ],
)
def test_replies_are_read_as_the_arena_reads_them(name, line, move):
    firsts = {"yavalath": "4 4", "onitama": "2 D1C2", "paper_soccer": "0"}
    firsts |= {"uttt": "4 4", "othello": "d3"}
    position = start(name, records(f"{name}.games")[0]).play(firsts.get(name, "4"))
    if move:
        assert position.play_reply(line).moves[-1] == move
    else:
        with pytest.raises(IllegalMove):
            position.play_reply(line)


def test_oware_agrees_with_openspiel():
    """OpenSpiel also ends on a repetition, and has no ply cap. Games are compared up to either."""
    rules, spiel, chance = (
        load_rules(find_game("oware")),
        pyspiel.load_game("oware"),
        random.Random(1),
    )
    plies = endings = 0
    for _ in range(300):
        ours, theirs, seen = rules.position(), spiel.new_initial_state(), set()
        while not ours.over and (key := (ours.mover, *ours.prompt())) not in seen:
            seen.add(key)
            mover, _, pits = theirs.observation_string(0).split(" | ")
            pits = pits.split()
            assert int(mover) == ours.mover
            assert ours.prompt() == [" ".join(pits[6 * ours.mover :] + pits[: 6 * ours.mover])]
            assert ours.legal_moves() == [str(action) for action in theirs.legal_actions()]
            move = chance.choice(ours.legal_moves())
            ours = ours.play(move)
            theirs.apply_action(int(move))
            plies += 1
            if theirs.is_terminal() and not ours.over and (ours.mover, *ours.prompt()) not in seen:
                assert theirs.observation_string(0).split(" | ")[1] == "24 24"
                break
        if ours.over and len(ours.moves) < 200:
            assert theirs.is_terminal()
            assert theirs.returns()[0] == ours.result
            endings += 1
    assert plies > 20_000
    assert endings > 250
