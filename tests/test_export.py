import json
import os
import subprocess
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pocketzero import UserError
from pocketzero.arena.lookup import find_net_player, source_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import RandomPlayer
from pocketzero.arena.referee import ProgramPlayer
from pocketzero.engine.game import find_game
from pocketzero.engine.player import Limit
from pocketzero.engine.rules import load_rules
from pocketzero.export.packing import best_step, pack, snap
from pocketzero.export.shrink import shrink, without_struct
from pocketzero.export.source import bot_length, bot_source, utf16_length, widest_fit
from pocketzero.export.verify import check_values, rounded, verified_source
from support import ENCODERS, GAMES, random_player, records, run, run_json

TRICKY = r"""
#include <cstdio>
#define TWICE(x) \
  ((x) + (x))  // A comment.
#define SPACED (1)
int main() {
  int a = 1'000, b = - -a, *p = &a; /* "not a string */
  int c = a + +b - -a / *p, d = 0xE + 1, e = a++ + ++b;
  const char* s = "a // b /* c */ \" d";
  const char* r = R"x( two  spaces
    // )" kept )x";
  std::printf("%d %d %d %d %s %s %c\n", c, d, e, TWICE(SPACED), s, r, '"');
}
"""


def test_shrinking_keeps_the_meaning():
    outputs = []
    for source in (TRICKY, shrink(TRICKY)):
        subprocess.run(
            ["g++", "-x", "c++", "-", "-o", "program"], input=source.encode(), check=True
        )
        outputs.append(subprocess.check_output("./program"))
    assert outputs[0] == outputs[1]
    assert "comment" not in shrink(TRICKY)
    assert "int c=a+ +b- -a/ *p" in shrink(TRICKY)


def test_only_an_unused_struct_is_dropped():
    code = shrink("struct A { char c = '}'; void f() {} }; struct B {}; B b; struct C {} c;")
    assert without_struct(code, "A") == "struct B{};B b;struct C{}c;\n"
    assert without_struct(code, "B") == without_struct(code, "C") == code


@given(arrays(np.int16, st.integers(1, 40).map(lambda n: 2 * n), elements=st.integers(-2000, 2000)))
def test_packed_weights_stay_in_the_alphabet_and_snap_only_once(weights):
    snapped = snap(weights, best_step(weights))
    assert (snap(snapped, best_step(snapped)) == snapped).all()
    extremes = np.array([-19404, 19404], np.int16)
    text = pack(np.concatenate([snapped, extremes]), len(snapped), best_step(snapped))
    assert utf16_length(text) == len(weights) // 2 + 2
    assert all("\u3400" <= c <= "\u9fff" or "\uac00" <= c <= "\ud7a3" for c in text)
    assert unicodedata.normalize("NFC", text) == text


@pytest.mark.parametrize(("name", "encoder"), ENCODERS)
def test_the_widest_student_fits_the_arena(name, encoder):
    game = find_game(name)
    hidden = game.encoder(encoder).student
    source = bot_source(rounded(random_player(game, encoder, hidden)))
    assert utf16_length(source) <= bot_length(game, encoder, hidden) <= 100_000


def test_a_lower_limit_narrows_the_student_or_is_refused():
    game = find_game("connect4")
    hidden = widest_fit(game, "tuples", [16], 55_000)
    player = rounded(random_player(game, "tuples", hidden))
    source = bot_source(player)
    assert 55_000 - 10_206 // 2 - 400 < utf16_length(source) <= 55_000
    check_values(player, source_player(game, source, "bot").command)
    with pytest.raises(UserError, match="the limit is 40,000"):
        verified_source(player, 40_000)
    with pytest.raises(UserError, match=r"The smallest needs \d+"):
        widest_fit(game, "tuples", [16], 1000)


@cache
def shipped_bot(name):
    game = find_game(name)
    return source_player(game, bot_source(find_net_player(game, "student")), "bot.cpp").command


@pytest.mark.parametrize("name", GAMES)
def test_the_bot_follows_whole_games_from_both_seats(name):
    """Its opponent repeats the moves of a recorded game where it can, steals included."""
    rules, stolen = load_rules(find_game(name)), 0
    for number, script in enumerate(records(f"{name}.games")[:40]):
        seat, position = number % 2, rules.position()
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | {"POCKETZERO_MS": "0.3"}
        with subprocess.Popen(shipped_bot(name), env=environment, text=True, **pipes) as bot:
            lines = rules.intro(seat)
            while not position.over:
                if position.mover != seat:
                    wish, legal = script["moves"][len(position.moves) :][:1], position.legal_moves()
                    position = position.play(next(m for m in [*wish, *legal] if m in legal))
                    continue
                print(*lines, *position.prompt(), sep="\n", file=bot.stdin, flush=True)
                assert tuple(json.loads(bot.stderr.readline())["moves"]) == position.moves
                lines, position = [], position.play_reply(bot.stdout.readline().removesuffix("\n"))
            stolen += "STEAL" in position.moves
        assert bot.returncode == 0
    assert stolen > 5 or name != "connect4"


def test_the_bot_follows_a_matchs_openings():
    game = find_game("connect4")
    bot = ProgramPlayer(game, shipped_bot("connect4"), "bot")
    result = play_match(Match(game, bot, RandomPlayer(game), Limit(ms=0.3)), 20, 1, on_threads(1))
    assert all(played.followed for played in result.games)
    assert len({played.moves[:4] for played in result.games}) == 10


def test_analyse_reads_the_bots_line():
    prompt = "5 4 4 4 4 4 4 4 0 5 5 5\r\n"
    environment = os.environ | {"POCKETZERO_MS": "1"}
    done = subprocess.run(
        shipped_bot("oware"), input=prompt.encode(), env=environment, capture_output=True
    )
    report = json.loads(done.stderr)
    assert report["moves"] == ["2"]
    assert report["id"] == find_net_player(find_game("oware"), "student").net.id
    (answer,) = run_json("analyse", "oware", "--positions", "-", input=done.stderr.decode())
    assert answer["move"] in "012345"


def test_export_takes_search_settings_and_never_writes_an_oversized_file():
    run("export", "connect4", "--player", "student:c=1.25", "-o", "é/my bot.cpp")
    source = Path("é/my bot.cpp").read_text()
    assert "{1.25," in source
    assert "limit is 50,000" in run("export", "connect4", "--limit", 50_000, status=2).stderr
    assert not Path("bot.cpp").exists()
