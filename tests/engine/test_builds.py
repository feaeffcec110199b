"""The engine and the bot under other compilers, other CPUs and the sanitizers."""

import subprocess

import pytest

from pocketzero import UserError
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.native.compiler import build
from pocketzero.engine.native.sources import BINDINGS, INCLUDE
from pocketzero.export.source import bot_source
from pocketzero.export.verify import check_search, check_values
from support import BREAKTHROUGH, GAMES, TESTS, heaps, needs, random_player, run_json

STRICT = ["-Wall", "-Wextra", "-Werror", "-Wno-psabi", f"-I{INCLUDE}"]
SHAPES = [("yavalath", "tuples", [16]), ("paper_soccer", "distances", [40, 12])]


@pytest.mark.parametrize(
    ("name", "encoder"), [("connect4", "threats"), ("paper_soccer", "degrees"), ("heaps", "counts")]
)
def test_the_engine_is_clean_under_the_sanitizers(name, encoder):
    game = heaps() if name == "heaps" else find_game(name)
    source = game.prelude(encoder) + (TESTS / "cpp" / "exercise.cpp").read_text()
    flags = [*STRICT, "-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    done = subprocess.run([build("exercise", source, flags)], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("ok\n", "")


def test_a_shared_search_is_clean_under_the_thread_sanitizer():
    needs("setarch")
    source = find_game("connect4").prelude("threats") + (TESTS / "cpp" / "threads.cpp").read_text()
    program = build("threads", source, [*STRICT, "-O1", "-g1", "-fsanitize=thread"])
    # The sanitizer cannot start under the address randomisation of recent kernels.
    done = subprocess.run(["setarch", "-R", program, "30000"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("ok\n", "")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_bindings_build_without_warnings(compiler):
    needs(compiler)
    for game in map(find_game, [*GAMES, str(BREAKTHROUGH)]):
        names = ["rules", "inputs", "sharing", "rows", "network" if game.arena else "qnets"]
        source = (
            game.prelude(next(iter(game.encoders)), 16, 8)
            + "constexpr int WIDTH = 20, COLUMNS = 10;\n"
        )
        source += "".join(f'#include "{BINDINGS / name}.cpp"\n' for name in names)
        command = [compiler, "-std=gnu++20", *STRICT, "-fsyntax-only", "-x", "c++", "-"]
        done = subprocess.run(command, input=source, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("name", "encoder", "hidden"), SHAPES)
@pytest.mark.parametrize(
    ("compiler", "runner"),
    [
        ("clang++ -O2 -ffp-contract=off", ""),  # Under clang the bot takes its portable path.
        ("aarch64-linux-gnu-g++ -static", "qemu-aarch64"),
    ],
)
def test_every_build_of_the_bot_gives_the_engines_values(name, encoder, hidden, compiler, runner):
    needs(compiler.split()[0], *runner.split())
    player = random_player(find_game(name), encoder, hidden)
    command = [*compiler.split(), "-std=gnu++20", "-x", "c++", "-", "-o", "bot"]
    subprocess.run(command, input=bot_source(player).encode(), check=True)
    check_values(player, (*runner.split(), "./bot"))
    check_search(player, (*runner.split(), "./bot"))
    other = random_player(find_game(name), encoder, hidden, seed=1)
    with pytest.raises(UserError, match="values differ"):
        check_values(other, (*runner.split(), "./bot"))


def test_the_engine_built_by_clang_searches_alike():
    needs("clang++")
    words = ["analyse", "oware", "--player", "student", "--moves", "2", "1", "--evals", "20000"]
    (ours,), (theirs,) = run_json(*words), run_json(*words, env={"CXX": "clang++"})
    assert ours | {"seconds": 0} == theirs | {"seconds": 0}
