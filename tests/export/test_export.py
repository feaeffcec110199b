import subprocess
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pocketzero import UserError
from pocketzero.arena.lookup import find_net_player, source_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.native.compiler import build
from pocketzero.engine.nets.layers import first_layer
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.export.constants import with_constants_written_out, without_assertions
from pocketzero.export.packing import pack, packed_length, with_levels
from pocketzero.export.prune import without_dead_branches, without_struct, without_unused_functions
from pocketzero.export.rounding import fitted
from pocketzero.export.shrink import render, tokenise
from pocketzero.export.size import book_length, characters, code_length, utf16_length
from pocketzero.export.source import BOT, bot_source, code_for
from pocketzero.export.verify import check_search, check_values, verified_source
from support import ARENA_GAMES, edited, heaps, random_player, run

TRICKY = r"""
#include <cstdio>
#define TWICE(x) \
  ((x) + (x))  // A comment.
#define SPACED (1)
int main() {
  int a = 1'000, b = - -a, *p = &a; /* "not a string */
  int c = a + +b - -a / *p, d = 0xE + 1, e = a++ + ++b;
  const char* s = "a // b /* c */ \" d";
  const char* r = R"x( two  spaces \
    // )" kept )x";
  // This comment goes on \
  a = 5;
  int café = a;
  std::puts("é on \
two lines");
  c += café;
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
    assert shrink(TRICKY).isascii()
    assert "comment" not in shrink(TRICKY)
    assert "int c=a+ +b- -a/ *p" in shrink(TRICKY)


def test_only_an_unused_struct_is_dropped():
    code = tokenise("struct A { char c = '}'; void f() {} }; struct B {}; B b; struct C {} c;")
    assert render(without_struct(code, "A")) == "struct B{};B b;struct C{}c;\n"
    assert without_struct(code, "B") == without_struct(code, "C") == code


def test_a_games_header_loses_the_attribute_that_silences_warnings_but_not_its_text():
    marked = '[[maybe_unused]] constexpr auto note = "[[maybe_unused]]";\nstruct Game {'
    game = edited(find_game("oware"), "struct Game {", marked)
    _, engine, rules = code_for(BOT, game, "one_hot", two_layers=False, sparse=False)
    assert "maybe_unused" not in engine
    assert rules.count("maybe_unused") == rules.count('"[[maybe_unused]]"') == 1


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


@pytest.mark.unit
@pytest.mark.parametrize(
    ("code", "left"),
    [
        ("DEAD for (;;) { f(); } backup();", "backup();"),
        ("DEAD if (a) { f(); } else { g(); } backup();", "backup();"),
        ("DEAD while (a) if (b) f(); else g(); else h(); backup();", "h(); backup();"),
        ("if (a) DEAD f(); backup();", "if (a) ; backup();"),
        ("DEAD try { f(); } catch (...) {} backup();", None),
        ("DEAD do { f(); } while (a); backup();", None),
        ("DEAD [[likely]] { f(); } backup();", None),
        ("DEAD REPEAT(3) { f(); } backup();", None),
        ("DEAD {\n#ifdef A\n f(); }\n#else\n }\n#endif\n backup();", None),
        ("if constexpr (requires { game.absent(); } || Wide) f();", None),
        ("if constexpr (!requires { game.absent(); }) f();", None),
        ("if constexpr (requires { helper(game).present(); }) f();", None),
        ("if constexpr (requires { searcher.root(); }) f();", None),
        ("if constexpr (requires { Game::players; }) f();", None),
        ("if constexpr (Off || On) f();", None),
    ],
)
def test_a_form_that_the_pruner_does_not_know_stays_whole(code, left):
    code = code.replace("DEAD", "if constexpr (requires { game.absent(); })")
    pruned = without_dead_branches(tokenise(f"{{ {code} }}"), ["present"], ["Off"])
    assert pruned == tokenise(f"{{ {left or code} }}")


@pytest.mark.unit
def test_what_only_a_macro_or_an_initialiser_uses_stays():
    engine = tokenise("int f() { return 1; }\n#define CALL f()\n int used() { return CALL; }")
    assert without_unused_functions(engine, ["used"]) == engine
    rules = tokenise("struct A { static inline bool done = fill(); };")
    assert without_struct(rules, "A") == rules


def test_a_bot_whose_search_differs_from_the_engines_is_refused():
    start, end = "  uint64_t hash() const", "  int mover()"
    game = edited(
        heaps(), "to_string(hash())", "to_string(heaps[0] + 8 * heaps[1] + 64 * heaps[2])"
    )
    game = edited(game, start, f"#ifndef POCKETZERO_BOT\n{start}")
    player = random_player(edited(game, end, f"#endif\n{end}"), "counts", [8])
    with pytest.raises(UserError, match="The bot's search differs"):
        verified_source(player, 100_000)


def test_a_bot_names_damage_to_its_weights_and_an_old_standard():
    player = random_player(heaps(), "counts", [8], c=0.123456789)
    source, weights = bot_source(player), pack(player.net.layers)
    check_search(player, source_player(player.game, source, "bot.cpp").command)
    damaged = source.replace(weights, f"{weights[:5]}??{weights[8:]}")
    command = source_player(player.game, damaged, "bot.cpp").command
    done = subprocess.run(command, input="", capture_output=True, text=True)
    assert done.returncode == 1
    assert f"{len(weights) - 1} of {len(weights)} characters, and 2 are foreign" in done.stderr
    command = ["g++", "-std=gnu++17", "-fsyntax-only", "-x", "c++", "-"]
    said = subprocess.run(command, input=source, capture_output=True, text=True).stderr
    assert said.count("error:") == 1
    assert "-std=gnu++20" in said


@pytest.mark.unit
def test_plain_constants_are_written_out_and_others_stay():
    engine = tokenise("""
        inline constexpr int a = 1 << 4; inline constexpr int b = a / 3 * 2 + 1'000;
        static_assert(a < b, "a (message");
        inline constexpr int c = 2 - a; inline constexpr int d = sizeof(x);
        inline constexpr int e = 5;
        int f() { return a + b + c + d + e; }""")
    shrunk = with_constants_written_out(without_assertions(engine), tokenise("pz::e"))
    assert shrunk == tokenise("""
        inline constexpr int c = 2 - 16; inline constexpr int d = sizeof(x);
        inline constexpr int e = 5;
        int f() { return 16 + 1010 + c + d + e; }""")


UNPACK = """
#include <iostream>
#include "pocketzero/packing.hpp"
int main() {
  std::u16string text;
  for (int unit; std::cin >> unit;) text += unit;
  for (int number : pz::unpack(text.c_str())) std::cout << number << ' ';
}
"""


@st.composite
def nets(draw):
    size, columns, blocks, slots, count = (draw(st.integers(1, most)) for most in (12, 5, 3, 3, 4))
    images = [range(size), *(draw(st.permutations(range(size))) for _ in range(blocks - 1))]
    factors = draw(arrays(np.int32, (size, slots - 1), elements=st.integers(0, count)))
    sharing = Sharing(np.array(images, np.int32), factors)
    block, shared = (draw(arrays(np.int16, (n, columns))) for n in (size, sharing.factor_count))
    step = draw(st.sampled_from([1, 3, 4096]))
    bias = draw(arrays(np.int16, blocks * columns))
    return {**first_layer(sharing, block - np.fmod(block, step), shared), "input_bias": bias}


@settings(max_examples=150)
@given(nets())
def test_packing_round_trips_exactly_in_the_alphabet(layers):
    text = pack(layers)
    assert len(text) == packed_length(layers)
    assert all("\u3400" <= c <= "\u9fff" or "\uac00" <= c <= "\ud7a3" for c in text)
    program = build("unpack", UNPACK, ["-fsanitize=address,undefined", "-fno-sanitize-recover"])
    numbers = subprocess.check_output(program, input=" ".join(str(ord(c)) for c in text), text=True)
    assert numbers.split() == [*map(str, [*layers["input_weight"].ravel(), *layers["input_bias"]])]


def test_a_character_carries_over_15_bits_of_the_weights_entropy():
    weights = np.rint(np.random.default_rng(1).laplace(0, 3, (8000, 32))).astype(np.int16)
    shares = np.unique(weights, return_counts=True)[1] / weights.size
    entropy = -weights.size * (shares * np.log2(shares)).sum()
    assert 15 < entropy / packed_length({"input_weight": weights, "input_bias": weights[0]}) < 15.25


def test_the_articles_levels_round_little_and_only_once():
    layers = {"input_weight": np.random.default_rng(1).normal(0, 80, (500, 16)).astype(np.int16)}
    once = with_levels(layers, 197)
    assert len(np.unique(once["input_weight"])) <= 197
    assert (once["input_weight"] - layers["input_weight"]).std() < 1.5
    assert (with_levels(once, 197)["input_weight"] == once["input_weight"]).all()


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_a_shipped_bot_fits_its_estimate_and_is_unchanged_by_normalisation(name):
    player = fitted(find_net_player(find_game(name), "student"), 100_000).player
    source, code = (
        bot_source(player),
        code_length(player.game, player.net.encoder.name, player.hidden),
    )
    estimate = code + packed_length(player.net.layers) + book_length(player)
    assert estimate - 150 < utf16_length(source) <= estimate <= 100_000
    assert sum(characters(player).values()) == utf16_length(source)
    assert unicodedata.normalize("NFC", source) == unicodedata.normalize("NFKC", source) == source


def test_a_bot_compiles_with_crlf_line_ends():
    player = find_net_player(find_game("yavalath"), "student")
    Path("bot.cpp").write_text(bot_source(player), "utf-8", newline="\r\n")
    subprocess.run(["g++", "-std=gnu++20", "bot.cpp", "-o", "bot"], check=True)
    check_values(player, ("./bot",))


def test_export_takes_search_settings_and_never_writes_an_oversized_file():
    done = run("export", "connect4", "--player", "student:c=1.25", "-o", "é/my bot.cpp")
    assert "first layer" in done.stdout
    source = Path("é/my bot.cpp").read_text()
    assert "{1.25," in source
    assert "limit is 50,000" in run("export", "connect4", "--limit", 50_000, status=2).stderr
    assert not Path("bot.cpp").exists()


def test_a_limit_with_no_room_for_the_book_drops_it():
    shipped = find_net_player(find_game("oware"), "student")
    tiny = random_player(shipped.game, "scalars", [4]).with_book(shipped.net.book)
    Path("tiny.safetensors").write_bytes(tiny.net.encode())
    limit = utf16_length(bot_source(tiny.with_book(())))
    done = run("export", "oware", "--player", "tiny.safetensors", "--limit", limit)
    assert "no room for the opening book" in done.stderr
    assert utf16_length(Path("bot.cpp").read_text()) == limit
