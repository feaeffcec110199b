"""A user's game: its files and its check."""

import json
import random
import re
from pathlib import Path

import pyspiel
import pytest

from pocketzero import UserError
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.rules.check import check_game
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.transcripts import compare_transcript, sample_input
from pocketzero.pipeline.api.analysis import position_after
from pocketzero.pipeline.cli.new_game import new_game
from support import ARENA_GAMES, BREAKTHROUGH, DATA, ROOT, edited, heaps, records, run, run_json


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_the_built_in_games_pass_the_check(name):
    transcripts = DATA / f"{name}.transcripts.jsonl.gz"
    (report,) = run_json("check-game", name, "--seconds", 1, "--transcripts", transcripts)
    assert report["games"] >= 2
    assert report["transcripts"] == len(records(f"{name}.transcripts"))


def test_dandelions_passes_the_check():
    assert run_json("check-game", "dandelions", "--games", 50, "--seconds", 60)[0]["games"] == 50


def breakthrough_move(state, action):
    flip = str.maketrans("12345678", "87654321")  # OpenSpiel's first player starts on rank 8.
    return state.action_to_string(action)[:4].translate(flip)


@pytest.mark.parametrize(
    ("name", "text_of"),
    [("breakthrough", breakthrough_move), ("connect_four", lambda _, action: str(action + 1))],
)
def test_an_example_passes_the_check_and_agrees_with_openspiel(name, text_of):
    game, chance = find_game(str(ROOT / "examples" / name)), random.Random(1)
    assert check_game(game, games=20, seconds=60, seed=1, sanitize=False).games == 20
    for _ in range(100):
        ours, theirs = load_rules(game).position(), pyspiel.load_game(name).new_initial_state()
        while not theirs.is_terminal():
            legal = {text_of(theirs, action): action for action in theirs.legal_actions()}
            assert sorted(ours.legal_moves()) == sorted(legal)
            ours = ours.play(move := chance.choice(sorted(legal)))
            theirs.apply_action(legal[move])
        assert ours.result == theirs.returns()[0]


def test_an_endgame_table_is_held_to_the_results_of_its_moves(monkeypatch):
    game = edited(find_game("oware"), "+ rest)", '+ rest * !getenv("FAULT"))')
    assert check_game(game, games=300, seconds=60, seed=1, sanitize=False).games == 300
    monkeypatch.setenv("FAULT", "1")
    with pytest.raises(UserError, match=r"exact_lead.. promises another result"):
        check_game(game, games=300, seconds=60, seed=1, sanitize=False)


# One build holds every fault, and the environment picks one.
FAULTS = {
    "index": (
        "add(64 * seat + std::countr_zero(rest));",
        "add(64 * seat + std::countr_zero(rest) + 70 * FAULT);",
        r"pawns gives the index \d+, which is out of range",
    ),
    "symmetry": ("<< (7 - file);", "<< (FAULT ? (file + 1) % 8 : 7 - file);", "Symmetry 1 is none"),
    "update": (
        "if (before.pawns[!before.seat]",
        "if (!FAULT && before.pawns[!before.seat]",
        "pawns differs from encode.. in its incremental update for the move",
    ),
    "text": ("char('a' + move.to % 8)", "char('a' + move.to % 8 * !FAULT)", "does not round-trip"),
    "protocol": ('last.empty() ? "None"', 'last.empty() || FAULT ? "None"', "protocol loses track"),
    "reading": ("== 2 + std::stoul", "== 2 + FAULT + std::stoul", "prompt_complete.. is wrong"),
    "capacity": (
        "    Moves list;",
        "    Moves list;\n    while (FAULT) list.add({});",
        "more moves than the capacity",
    ),
    "crash": (
        "return seat ? 1 : -1;",
        "return pawns[FAULT * 2 + seat] + 1 && seat ? 1 : -1;",
        r"crashed.*\nbreakthrough.hpp:\d+:.*out of bounds",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_contract_is_named_with_the_moves_that_show_it(fault, monkeypatch):
    sound = game = find_game(str(BREAKTHROUGH))
    for name, (old, new, _) in FAULTS.items():
        game = edited(game, old, new.replace("FAULT", f'bool(getenv("FAULT_{name}"))'))
    monkeypatch.setenv(f"FAULT_{fault}", "1")
    with pytest.raises(UserError, match=FAULTS[fault][2]) as error:
        check_game(game, games=100, seconds=60, seed=1, sanitize=True)
    moves = json.loads(str(error.value).partition("The moves so far: ")[2])["moves"]
    assert not load_rules(sound).position(moves).over
    assert moves or fault not in ("update", "protocol", "crash")


def test_a_game_that_can_go_on_for_ever_is_named():
    game = edited(heaps(), "-= move.stones", "-= move.stones - 1")
    with pytest.raises(UserError, match="never ends if its moves are repeated"):
        check_game(game, games=50, seconds=60, seed=1, sanitize=False)


def test_turns_of_several_steps_pass_the_check_and_are_read_from_one_line():
    assert check_game(heaps(), games=50, seconds=60, seed=1, sanitize=False).games == 50
    position = load_rules(heaps()).position(setup="123")
    assert position.play_reply("A1; b2; c1").moves == ("a1", "b2", "c1")
    assert position.play_reply("a1; b1").prompt()[-1] == "a1; b1"
    for line in ("a1", "a1; ", "b1; a1", "a1b1"):
        with pytest.raises(UserError, match="is illegal"):
            position.play_reply(line)


def test_the_moves_of_a_command_may_be_whole_turns():
    assert position_after(heaps(), ["a1; b1", "c1"], "123").moves == ("a1", "b1", "c1")
    assert position_after(heaps(), ["a1", "b1"], "123").moves == ("a1", "b1")
    with pytest.raises(UserError, match="Move 1, 'a1; a1', is illegal"):
        position_after(heaps(), ["a1; a1"], "123")


def test_the_sample_input_is_what_the_referee_sends():
    rules = load_rules(find_game("connect4"))
    record = next(r for r in records("connect4.transcripts") if r["turns"][0]["output"] == "0")
    sent = record["init"][1] + record["turns"][1]["input"]
    heading, *shown = sample_input(rules, seed=1).split("\n  ")
    assert heading == "After the turn '0', a bot in seat 1 reads:"
    assert shown == sent


def test_steps_without_a_separator_are_named():
    with pytest.raises(UserError, match=r"compile:\nA Game with mid_turn needs .* steps\.$"):
        load_rules(edited(heaps(), "auto separator", "auto unused"))


def test_an_optional_member_with_another_signature_is_not_ignored():
    with pytest.raises(UserError, match=re.escape("`bool mid_turn() const`")):
        load_rules(edited(heaps(), "bool mid_turn() const", "bool mid_turn()"))


def test_an_input_sets_member_with_another_signature_is_not_ignored():
    game = edited(
        heaps(), "  static void encode(", "  static void update(auto) {}\n  static void encode("
    )
    with pytest.raises(UserError, match=re.escape("`static void update(before, move, after")):
        check_game(game, games=2, seconds=60, seed=1, sanitize=False)


def test_a_games_own_settings_hold_in_every_command():
    new_game("mine")
    settings = Path("mine.yaml").read_text()
    Path("mine.yaml").write_text(f"{settings}train:\n  export.limit: 60000\n")
    assert "limit: 60000" in run("train", "--settings", "game=mine").stdout
    Path("mine.yaml").write_text(f"train:\n  export.limit: 60000\n  seed: 2\n{settings}")
    assert "mine.yaml, line 3: train cannot set seed" in run("train", "game=mine", status=2).stderr


def test_a_compile_error_points_at_the_users_line():
    new_game("mine")
    lines = Path("mine.hpp").read_text().splitlines()
    at = next(number for number, line in enumerate(lines, 1) if "++ply" in line)
    Path("mine.hpp").write_text(Path("mine.hpp").read_text().replace("++ply", "++plie"))
    assert f"mine.hpp:{at}:" in run("perft", "mine", "--depth", 1, status=2).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda r: r["turns"][3]["input"].__setitem__(2, "x"),
            "turn 4, line 3: the referee sent 'x'",
        ),
        (lambda r: r["turns"][3]["input"].pop(), r"turn 4, line \d+: the referee sent nothing"),
        (lambda r: r["turns"][2].update(seat=1), "turn 3 the referee asks seat 1"),
        (lambda r: r["turns"][2].update(output="0 A1A1"), "accepted a move that the game refuses"),
        (lambda r: r["turns"].append(r["turns"][0]), "the referee plays on"),
        (lambda r: r["turns"].pop(), r"over\(\) is false"),
        (lambda r: r.update(result=r["result"] - 1), "The referee's result is"),
        (lambda r: r.update(init=[["0"], ["2"]]), "seat 1's first lines, line 1"),
        (lambda r: r.update(turns=[1]), 'Each line needs "turns"'),
    ],
)
def test_a_transcripts_first_difference_is_named(change, message):
    rules, record = load_rules(find_game("onitama")), records("onitama.transcripts")[0]
    assert compare_transcript(rules, record, "") == len(record["turns"])
    change(record)
    with pytest.raises(UserError, match=message):
        compare_transcript(rules, record, "")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("turn_ms: 100", "turn: 100", "clock has no key 'turn'. Choose from: first_ms, turn_ms"),
        ("turn_ms: 100", "turn_ms:", "clock needs the key 'turn_ms'"),
        ("turn_ms: 100", "turn_ms: soon", "clock.turn_ms is 'soon'"),
        ("title:", "titel:", "no key 'titel'. Choose from: title"),
        ("  stones:", "\tstones:", "mine.yaml, line 8: This is not YAML"),
        ("struct: Stones", "struct: Pawns", "names the struct Pawns, which is not in mine.hpp"),
        ("struct: Stones", "struct: a;b", "must be the name of a struct"),
        ("struct: Stones", "{struct: Stones, teacher: [0]}", "one or two widths"),
    ],
)
def test_a_mistake_in_the_yaml_is_named(old, new, message):
    new_game("mine")
    Path("mine.yaml").write_text(Path("mine.yaml").read_text().replace(old, new))
    with pytest.raises(UserError, match=re.escape(message)):
        find_game("mine")


def test_a_game_is_found_by_any_of_its_paths_and_as_windows_saves_it():
    new_game("Mine")
    with pytest.raises(UserError, match="exists already"):
        new_game("Mine")
    clean = find_game("Mine.hpp")
    for path in (Path("Mine.hpp"), Path("Mine.yaml")):
        path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert all(find_game(text) == clean for text in ("Mine", "./Mine.hpp", "Mine.yaml", "."))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bool over() const", "bool over()", "Game needs `bool over() const`."),
        (
            "static pz::Lines intro",
            "pz::Lines intro",
            "Game needs `static pz::Lines intro(int seat)`.",
        ),
        (
            "heads = 1",
            "heads = 2",
            "An input set with several heads needs `static int head(const Game&)`.",
        ),
    ],
)
def test_a_wrong_member_gets_one_short_error(old, new, message):
    with pytest.raises(UserError) as error:
        load_inputs(edited(heaps(), old, new), "counts")
    assert str(error.value) == f"heaps does not compile:\n{message}"
