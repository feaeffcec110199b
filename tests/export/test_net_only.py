"""A net that is exported for a user's own search."""

import subprocess
from pathlib import Path

import pytest

from pocketzero import UserError, export_bot
from pocketzero.arena.lookup import find_net_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.layers import VALUE_SCALE
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.export.net_only import verified_net
from pocketzero.export.size import utf16_length
from support import ROOT, edited, heaps, random_player, run


def test_the_example_searches_with_a_net_that_was_rounded_to_leave_it_room():
    done = run("export", "connect4", "--net-only", "--limit", 80_000)
    assert "rounded a little harder" in done.stderr
    assert 79_000 < utf16_length(Path("net.hpp").read_text()) <= 80_000
    example = (ROOT / "examples/own_search.cpp").read_text()
    Path("all.cpp").write_text(f"{example}#include <bits/stdc++.h>\n")  # As arena code does.
    subprocess.run(["g++", "-std=gnu++20", "-I.", "all.cpp", "-o", "search"], check=True)
    # Two discs in the bottom row with both ends open win in five plies.
    assert subprocess.check_output(["./search", *"3344"], text=True).split() in (
        ["2", "1"],
        ["5", "1"],
    )
    student = find_net_player(find_game("connect4"), "student")
    rules = load_rules(student.game)
    first = student.network.values(stack(rules, [rules.position()]))[0] / VALUE_SCALE
    _, value = subprocess.check_output("./search", text=True).split()
    assert float(value) == pytest.approx(first, abs=0.3)


def test_an_input_set_without_update_and_a_random_setup_give_the_engines_values():
    game = edited(heaps(), "struct Game {", "#include <stdio.h>\nstruct Game {")
    source = verified_net(random_player(game, "counts", [24, 8]), 100_000)
    assert source.index("#include <stdio.h>") < source.index("namespace pocketzero")
    assert "Search" not in source


def test_a_wrong_incremental_update_is_caught():
    game = edited(find_game("connect4"), "if (move == Game::steal) remove(cell);", "remove(cell);")
    with pytest.raises(UserError, match="values differ"):
        verified_net(random_player(game, "cells", [16]), 100_000)


def test_a_net_is_never_written_over_its_limit_or_over_the_users_files():
    with pytest.raises(UserError, match="limit is 20,000"):
        export_bot("oware", net_only=True, limit=20_000)
    with pytest.raises(UserError, match=r"Name a \.hpp file"):
        export_bot("oware", path="net.rs", net_only=True)
    assert not list(Path().iterdir())
    Path("net.hpp").write_text("mine")
    with pytest.raises(UserError, match="did not make"):
        export_bot("oware", net_only=True)
    Path("heaps.hpp").write_text(heaps().header)
    Path("heaps.yaml").write_text(heaps().settings)
    Path("a.safetensors").write_bytes(random_player(heaps(), "counts", [8]).net.encode())
    with pytest.raises(UserError, match="is the game itself"):
        export_bot("heaps.hpp", "a.safetensors", "heaps.hpp", net_only=True)
    assert Path("heaps.hpp").read_text() == heaps().header
    assert find_game(".").name == "heaps"  # Although net.hpp lies beside it.
