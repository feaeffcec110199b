"""Ordinary mistakes in a user's game are named, and what is no mistake passes."""

import json
import re
import shlex
import sys
import threading
from pathlib import Path

import pytest

from pocketzero import UserError
from pocketzero.arena.players import MctsPlayer
from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.native import faults
from pocketzero.engine.native.faults import GameFault
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules import check
from pocketzero.engine.rules.check import check_game
from pocketzero.engine.rules.positions import load_rules
from pocketzero.export.verify import verified_source
from pocketzero.pipeline.cli.new_game import TEMPLATE, new_game
from support import TESTS, edited, random_player, run, run_json

pytestmark = pytest.mark.xdist_group("mistakes")

MISTAKES = TESTS / "games" / "mistakes.hpp"


@pytest.fixture
def make(monkeypatch):
    """One build holds every mistake, and the environment picks some."""

    def make(*names):
        check._shared_state.cache_clear()
        for name in names:
            monkeypatch.setenv(f"MISTAKE_{name}", "1")
        return Game.read(MISTAKES)

    yield make
    check._shared_state.cache_clear()


def checked(game):
    return check_game(game, games=20, seconds=60, seed=1, sanitize=False)


def examples(message):
    return [json.loads(line)["moves"] for line in re.findall(r'^\{"moves.*', message, re.MULTILINE)]


@pytest.mark.parametrize(
    ("names", "message", "count"),
    [
        ("for_the_mover", "Seat 0 never wins", 1),
        ("for_the_last_mover", "Seat 1 never wins", 1),
        ("always_drawn", "Seat 0 never wins", 1),
        ("points for_the_mover", r"as if result\(\) were for the mover", 2),
        ("no_inputs", "stones tells hardly any positions apart", 2),
        ("counts_only", "stones tells hardly any positions apart", 2),
        ("own_stones_only", "stones tells hardly any positions apart", 2),
        ("last_move_only", r"different positions give only \d+ different lists", 2),
        ("limited equality_omits_last", "== leaves out .* legal moves differ", 2),
        ("limited equality_omits_last hash_has_last", "== leaves out .* legal moves differ", 2),
        ("points equality_omits_points", "== leaves out .* results differ", 2),
        ("hash_of_one_side", r"hash\(\) leaves out part of the state", 2),
        ("static_moves", r"shared state.* moves\(\) changes a static", 1),
        ("global_inputs", r"shared state.* encode\(\) changes a static", 1),
        ("heap_buffer", "shared state.* Two games on two threads", 0),
        ("lax_parse", r"parse\(\) reads .* as a move that is not legal", 0),
        ("throws", r"It threw an exception \(no such cell\)", 0),
        ("throws_a_number", "It threw an exception", 0),
        ("endless", "never ends", 0),
    ],
)
def test_a_mistake_is_named_with_its_example(make, names, message, count):
    with pytest.raises(UserError, match=message) as error:
        checked(make(*names.split()))
    assert len(examples(str(error.value))) >= count


@pytest.mark.parametrize("names", ["", "points", "limited", "thread_local_moves"])
def test_a_sound_game_with_a_constant_table_and_a_throwing_parse_passes(make, names):
    assert checked(make(*names.split())) == (20, pytest.approx(500, abs=250), [])


def test_the_two_positions_that_equality_confuses_do_differ(make):
    with pytest.raises(UserError) as error:
        checked(make("limited", "equality_omits_last"))
    lines = "".join(json.dumps({"moves": moves}) + "\n" for moves in examples(str(error.value)))
    words = [MISTAKES, "stones", "--positions", "-"]
    first, second = run_json("inputs", *words, input=lines)
    assert first == second
    one, other = examples(str(error.value))
    assert one[-1][0] != other[-1][0]  # The last move's column names the next one's row.
    assert len(one) < 12


def test_a_game_may_say_that_it_is_one_sided(make):
    game = make("for_the_mover")
    checked(Game.of(game.path, game.header, game.settings + "one_sided: true\n"))


def test_a_reversed_result_gets_a_note_since_some_games_are_lost_by_the_last_move(make):
    (note,) = checked(make("reversed")).notes
    assert "wrong side" in note
    assert len(examples(note)) == 1


def test_train_names_all_mistakes_before_it_makes_a_run(make):
    make("for_the_mover", "no_inputs")
    said = run("train", f"game={MISTAKES}", "device=cpu", status=2).stderr
    assert "Seat 0 never wins" in said
    assert "tells hardly any positions apart" in said
    assert not Path("runs").exists()


def test_shared_state_is_refused_wherever_threads_would_meet_it(make):
    make("static_moves")
    words = ["match", MISTAKES, "mcts", "mcts:c=0.5", "--games", 4, "--evals", 50]
    assert "has shared state" in run(*words, "--cores", 2, status=2).stderr
    assert "has shared state" in run("play", MISTAKES, "--port", 0, status=2).stderr
    assert run_json(*words, "--cores", 1)[0]["games"] == 4


def test_an_answer_that_parse_throws_at_is_a_forfeit():
    program = shlex.join([sys.executable, "-c", "print('pass', flush=True); input()"])
    (result,) = run_json("match", MISTAKES, f"cmd:{program}", "random", "--games", 2, "--ms", 2000)
    assert (result["score"], result["a_forfeits"]) == (0, 2)
    assert run("referee", MISTAKES, "-p1", program, "-p2", program).stdout.split()[:2] == [
        "-1",
        "1",
    ]


@pytest.mark.parametrize(
    ("name", "command", "message"),
    [
        ("throws", "perft --depth 9", r"mistakes threw an exception \(no such cell\)"),
        ("throws", "match mcts mcts --evals 9", r'no such cell.*\n\{"moves"'),
        ("throws_a_number", "analyse --player mcts --evals 99", "mistakes threw an exception"),
        ("throws_at_once", "perft --depth 1", r"threw an exception \(no room\) as its constants"),
        ("endless", "match random random", "mistakes never ends"),
        ("endless", "analyse --player mcts --evals 9", "mistakes never ends"),
        ("hangs", "match mcts mcts --evals 9 --cores 1", r'mistakes hangs.*\n\{"moves"'),
    ],
)
def test_a_fault_in_play_ends_a_command_with_its_name(make, name, command, message):
    make(name)
    verb, *words = command.split()
    assert re.search(message, run(verb, MISTAKES, *words, status=2).stderr)


def test_a_fault_in_self_play_or_on_a_thread_names_the_position(monkeypatch):
    sound = Game.read(TEMPLATE / "game.hpp")
    fault = 'if (ply == 9 && getenv("THROW")) throw "at nine";\n'
    fault += 'while (ply == 9 && getenv("STALL")) usleep(1000);\n    ++ply;'
    game = edited(edited(sound, "++ply;", fault), "#pragma once", "#include <unistd.h>")
    player, style = random_player(game, "stones", [8]), SelfPlayStyle(1, 0, 0, 0, 1)
    start = load_rules(game).position()
    monkeypatch.setenv("THROW", "1")
    with pytest.raises(GameFault, match=r"threw an exception \(at nine\)") as error:
        player.self_play(style, 1, 100, 60)
    assert len(examples(str(error.value))[0]) == 9
    monkeypatch.delenv("THROW")
    assert len(player.self_play(style, 1, 100, 60))

    monkeypatch.setenv("STALL", "1")
    monkeypatch.setattr(faults, "HANG_SECONDS", 2)
    monkeypatch.setattr(faults.Barrier, "require_progress", looks_of_this_thread_only())
    with pytest.raises(GameFault, match="hangs"):
        faults.watched(lambda: MctsPlayer(game, 1).seat().think(start, Limit(evals=9)))


def looks_of_this_thread_only():
    """An earlier test's `main` watches this process too, and would end it for this hang."""
    look, caller = faults.Barrier.require_progress, threading.get_ident()
    return lambda barrier: threading.get_ident() == caller and look(barrier)


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs the arena's CPU")
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_what_compiles_in_the_arena_compiles_everywhere(compiler, monkeypatch):
    monkeypatch.setenv("CXX", compiler)
    new_game(name := f"with_{compiler[0]}")
    pragmas = '#pragma GCC optimize("Ofast")\n#pragma GCC target("avx2,bmi2,fma")\n'
    mover = """
        const __m256 one = _mm256_set1_ps(1), zero = _mm256_setzero_ps();
        const int bit = _pext_u32(ply, 1) * _mm256_cvtss_f32(_mm256_fmadd_ps(one, one, zero));
        return _mm256_extract_epi32(_mm256_abs_epi32(_mm256_set1_epi32(-bit)), 0);"""
    game = edited(find_game(name), "#pragma once", f"{pragmas}#include <immintrin.h>")
    game = edited(game, "return ply % 2;", mover)
    assert checked(game).games == 20
    assert "_pext_u32" in verified_source(random_player(game, "stones", [8]), 100_000)
