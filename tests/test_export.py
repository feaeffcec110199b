import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pocketzero import UserError
from pocketzero.arena.lookup import source_player
from pocketzero.engine.compiler import INCLUDE, build
from pocketzero.engine.game import find_game
from pocketzero.export.packing import TOPS, best_step, grid_of, pack, snap
from pocketzero.export.prune import without_dead_branches, without_struct, without_unused_functions
from pocketzero.export.shrink import render, tokenise
from pocketzero.export.source import bot_length, bot_source, finest_fit, utf16_length, widest_fit
from pocketzero.export.verify import check_values, verified_source
from support import ARENA_GAMES, ENCODERS, random_bot, run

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


def shrink(source):
    return render(tokenise(source))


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
    code = tokenise("struct A { char c = '}'; void f() {} }; struct B {}; B b; struct C {} c;")
    assert render(without_struct(code, "A")) == "struct B{};B b;struct C{}c;\n"
    assert without_struct(code, "B") == without_struct(code, "C") == code


def test_only_code_that_cannot_run_is_dropped():
    engine = tokenise("""
        template <class T> int spare(T t) { return spare(t) + only_for_spare(); }
        int only_for_spare() { return 1; }
        struct S { S() : a(1), b(2) {} int a, b; int* begin() { return &a; } };
        int used(auto game) {
          if constexpr (requires { game.absent(); }) { return spare(game); } else return 2;
          for (;;) if constexpr (Off) f(1, {2});
          if constexpr (requires { game.present(); }) return 3;
        }""")
    pruned = without_unused_functions(without_dead_branches(engine, ["present"], ["Off"]), ["used"])
    assert pruned == tokenise("""
        struct S { S() : a(1), b(2) {} int a, b; int* begin() { return &a; } };
        int used(auto game) {
          return 2; for (;;) ; if constexpr (requires { game.present(); }) return 3;
        }""")


UNPACK = """
#include "pocketzero/bot.hpp"
int main() {
  int total, count, step, top, unit;
  std::cin >> total >> count >> step >> top;
  std::u16string text;
  while (std::cin >> unit) text += unit;
  auto next = pz::unpacker(text.c_str(), count, step, top);
  while (total--) std::cout << next() << ' ';
}
"""


@settings(max_examples=60)
@given(
    arrays(np.int16, st.integers(1, 80), elements=st.integers(-2000, 2000)),
    arrays(np.int16, st.integers(0, 10)),
    st.integers(1, 98),
)
def test_packing_round_trips_in_the_alphabet_and_snaps_only_once(weights, others, top):
    snapped = snap(weights, best_step(weights, top), top)
    assert (snap(snapped, best_step(snapped, top), top) == snapped).all()
    numbers = np.concatenate([snapped, others])
    text = pack(numbers, len(snapped))
    assert all("\u3400" <= c <= "\u9fff" or "\uac00" <= c <= "\ud7a3" for c in text)
    assert unicodedata.normalize("NFC", text) == text
    given = " ".join(map(str, [len(numbers), len(snapped), *grid_of(snapped), *map(ord, text)]))
    program = build("unpack", UNPACK, [f"-I{INCLUDE}", "-Wno-psabi"])
    assert subprocess.check_output(program, input=given, text=True).split() == [*map(str, numbers)]


@pytest.mark.parametrize(("name", "encoder"), [pair for pair in ENCODERS if pair[0] in ARENA_GAMES])
def test_the_widest_student_fits_the_arena(name, encoder):
    game = find_game(name)
    hidden = game.encoder(encoder).student
    source = bot_source(random_bot(game, encoder, hidden))
    top = finest_fit(game, encoder, hidden, 100_000)
    assert utf16_length(source) <= bot_length(game, encoder, hidden, top) <= 100_000


def test_a_lower_limit_narrows_the_student_or_is_refused():
    game = find_game("connect4")
    hidden = widest_fit(game, "tuples", [16], 55_000)
    player = random_bot(game, "tuples", hidden, limit=55_000)
    source = bot_source(player)
    assert utf16_length(source) <= 55_000 < bot_length(game, "tuples", [hidden[0] + 1], TOPS[-1])
    check_values(player, source_player(game, source, "bot").command)
    with pytest.raises(UserError, match="the limit is 40,000"):
        verified_source(player, 40_000)
    with pytest.raises(UserError, match=r"The smallest needs \d+"):
        widest_fit(game, "tuples", [16], 1000)


def test_export_takes_search_settings_and_never_writes_an_oversized_file():
    run("export", "connect4", "--player", "student:c=1.25", "-o", "é/my bot.cpp")
    source = Path("é/my bot.cpp").read_text()
    assert "{1.25," in source
    assert "limit is 50,000" in run("export", "connect4", "--limit", 50_000, status=2).stderr
    assert not Path("bot.cpp").exists()
