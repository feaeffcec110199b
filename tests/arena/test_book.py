"""Opening books: their growth, their values, and the bots that hold them."""

import json
import math
import random
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import pytest

from pocketzero.arena.book.chances import leaves
from pocketzero.arena.book.graph import Graph, common_setups
from pocketzero.arena.book.growth import grow, sketched_leaves
from pocketzero.arena.book.search import search_all
from pocketzero.arena.book.stored import read_searches
from pocketzero.arena.book.trees import cut_trees
from pocketzero.arena.lookup import find_player, source_player
from pocketzero.arena.nets import net_player
from pocketzero.engine.definition.game import BUILT_IN, Game, find_game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules.book import Numbering
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.errors import UserError
from pocketzero.export.blocks import with_images
from pocketzero.export.source import bot_source
from pocketzero.export.verify import check_values
from pocketzero.storage.books import BookSearch, BookStore, BookTree
from pocketzero.storage.folder import Folder
from support import edited, heaps, random_layers, random_player, value_net

CONNECT4 = find_game("connect4")
RULES = load_rules(CONNECT4)


def few_heaps():
    """Eight setups, and turns of several steps."""
    return edited(heaps(), "'1' + random.below(7)", "'4' + random.below(2)")


def grown(player, positions, evals, games=(), graph=None):
    graph = graph or Graph(player.game)
    searcher = partial(search_all, player, player.seat(), evals=evals)
    searches = []
    for batch in grow(graph, searcher, lambda: 1, math.inf, games, batch_share=0.2):
        searches += batch
        if len(searches) >= positions:
            break
    return graph, searches


@cache
def with_a_book(name):
    if name == "heaps":
        player = random_player(few_heaps(), "counts", [8])
    elif name == "template":  # It has no hash and no symmetries.
        game = Game.read(BUILT_IN.with_name("template") / "game.hpp")
        player = random_player(game, next(iter(game.encoders)), [8])
    else:
        player = find_player(find_game(name), "student:book=0")
    graph, _ = grown(player, 300, evals=30 if name == "heaps" else 500)
    return player.with_book(cut_trees(graph)[0])


def search(line, values):
    proven = [abs(value) == 1 for value in values.values()]
    return BookSearch("", line, list(values), list(values.values()), proven, 1, "net", False)


def first_moves(*searches):
    trees, _ = cut_trees(Graph(CONNECT4, searches))
    steps = (zip(tree.plies, tree.moves, strict=True) for tree in trees if tree.seat == 0)
    return [move for ply, move in next(steps, ()) if ply == 0]


def ends_of_lines(player, tree):
    path = [load_rules(player.game).position(setup=tree.setup)]
    for ply, move in zip(tree.plies, tree.moves, strict=True):
        path[ply + 1 :] = [path[ply].play(move)]
        yield path[ply], path[-1]


def test_a_whole_book_backs_up_the_exact_result():
    game = few_heaps()
    zeros = {name: 0 * tensor for name, tensor in random_layers(game, "counts", [8]).items()}
    ignorant = net_player(game, value_net(game, "counts", [8], zeros), "zeros")
    graph, _ = grown(ignorant, math.inf, evals=1)
    exact = {}

    def solve(position):  # For seat 0.
        if position.over:
            return position.result
        if position.state not in exact:
            results = [solve(position.play(move)) for move in position.legal_moves()]
            exact[position.state] = min(results) if position.mover else max(results)
        return exact[position.state]

    assert len(graph.roots) == 8
    assert len(graph.nodes) > 500
    assert not leaves(graph)
    for node in graph.nodes.values():
        assert node.value == solve(node.position) * (1 - 2 * node.position.mover)


def test_transpositions_and_mirror_images_are_one_position():
    numbering = Numbering(CONNECT4)
    lines = ("0 1 2", "2 1 0", "8 7 6", "0 1 3", "3 4", "4 STEAL 3")
    numbers = [numbering.of(RULES.position(line.split())) for line in lines]
    assert numbers == [0, 0, 0, 1, 2, 3]  # The last two have one hash, and different movers.


def test_a_book_is_found_through_transpositions_and_mirror_images():
    tree = BookTree("", 1, [0, 1, 2, 3, 3], ["0", "1", "2", "3", "5"])
    player = find_player(CONNECT4, "student").with_book((tree,))
    expected = {"0 1 2": "35", "2 1 0": "35", "8": "7", "6 7 8": "35", "0 1": "", "1": ""}
    for line, moves in expected.items():
        assert sorted(player.book_moves(RULES.position(line.split()))) == list(moves)
    seat, played = player.seat(), set()
    for seed in range(20):
        seat.begin(seed)
        played.add(seat.move(RULES.position("012"), Limit(evals=1)).moves[-1])
    assert played == {"3", "5"}


def test_a_book_covers_both_seats_and_the_steal():
    player = with_a_book("connect4")
    (first, *_) = player.book_moves(RULES.position())
    assert player.book_moves(RULES.position([first, "STEAL"]))
    assert player.book_moves(RULES.position([first]))
    second = next(tree for tree in player.net.book if tree.seat == 1)
    assert second.plies.count(0) >= 3  # Of five first moves that differ, not the best one alone.


def test_a_smaller_cut_is_part_of_the_larger_one():
    player = find_player(CONNECT4, "student:book=0")
    graph, _ = grown(player, 300, evals=500)
    (small, count), (large, _) = cut_trees(graph, 40), cut_trees(graph)

    def lines(trees):
        return {(t.seat, end.moves) for t in trees for _, end in ends_of_lines(player, t)}

    assert count == 40
    assert lines(small) < lines(large)


def test_a_book_learns_from_a_lost_game():
    """So short a search misses that seat 1's second move allows three with two free ends."""
    player = random_player(CONNECT4, "cells", [8], seed=3)
    lost = RULES.position(["3", "3", "4", "4", "5", "5", "6"])
    graph, searches = grown(player, 7, evals=10, games=[lost])
    assert [search.moves for search in searches] == [lost.moves[:ply] for ply in range(7)]
    for position in accumulate(lost.moves[:5], Position.play, initial=RULES.position()):
        (brought,) = (edge for edge in graph.nodes[graph.number(position)].edges if edge.brought)
        assert brought.child == graph.number(position.play(lost.moves[len(position.moves)]))
    blunder = graph.nodes[graph.number(RULES.position(lost.moves[:3]))]
    (played,) = (edge for edge in blunder.edges if edge.brought)
    assert played.value == -1 < played.searched
    assert not any(search.brought for search in grown(player, 5, 10, [lost], graph)[1])


def test_the_bot_gets_no_move_that_its_book_has_refuted():
    refutation = search(["4"], {"STEAL": 0.9})
    assert first_moves(search([], {"4": 0.3})) == ["4"]
    assert first_moves(search([], {"4": 0.3}), refutation) == []
    assert first_moves(search([], {"4": 0.3, "1": -0.4}), refutation) == ["1"]


def test_of_two_drawn_lines_the_bot_takes_the_one_in_which_the_opponent_can_go_wrong():
    root, dead = search([], {"1": 0, "2": 0}), search(["1"], {"3": 0, "4": 0})
    assert first_moves(root, dead, search(["2"], {"3": 0, "4": 0})) == ["1", "2"]
    sharp = search(["2"], {"3": 0, "4": -0.1})
    assert first_moves(root, dead, sharp) == ["2"]
    # It gives up no value for a trap.
    assert first_moves(root, dead, search(["2"], {"3": 0.05, "4": -0.1})) == ["1"]


def test_a_stored_book_comes_back_whole(tmp_path):
    player = find_player(CONNECT4, "student:book=0")
    graph, searches = grown(player, 60, evals=200)
    folder = Folder.local(tmp_path)
    BookStore.newest(folder).append(searches[:20], player.net.game)
    BookStore.newest(folder).append(searches[20:], player.net.game)
    again = Graph(CONNECT4, read_searches(CONNECT4, BookStore.newest(folder)))
    assert cut_trees(again) == cut_trees(graph)
    assert not BookStore.fresh(folder)
    with pytest.raises(UserError, match="is for the game connect4"):
        read_searches(find_game("oware"), BookStore.newest(folder))
    batch = tmp_path / "books/0001/000002.parquet"
    batch.write_bytes(batch.read_bytes()[:-9])
    with pytest.raises(UserError, match=r"000002\.parquet is damaged"):
        BookStore.newest(folder).batches()


def test_a_net_file_holds_its_book_and_can_play_without():
    player = with_a_book("connect4")
    Path("net.safetensors").write_bytes(player.net.encode())
    read, bare = (find_player(CONNECT4, f"net.safetensors{end}") for end in ("", ":book=0"))
    assert read.net.book == player.net.book
    assert (bare.net.book, bare.net.id) == ((), read.net.id)


def test_only_setups_that_repeat_get_a_book():
    assert common_setups(CONNECT4) == {"": 1}
    assert common_setups(find_game("onitama")) == {}
    assert len(common_setups(few_heaps())) == 8


@pytest.mark.parametrize("name", ["yavalath", "paper_soccer", "heaps", "template"])
def test_a_bot_keeps_to_its_book_wherever_the_opponent_leaves_it(name):
    player = with_a_book(name)
    bot = replace(source_player(player.game, bot_source(player), "bot.cpp"), patient=True)
    check_values(player, bot.command)
    seat, chance, from_the_book = bot.seat(), random.Random(1), 0
    lines = [(tree, end) for tree in player.net.book for _, end in ends_of_lines(player, tree)]
    for tree, line in chance.sample(lines, 25):
        position = load_rules(player.game).position(setup=tree.setup)
        seat.begin(seed=1)
        while not position.over:
            ply = len(position.moves)
            if position.mover != tree.seat:
                follows = line.moves[:ply] == position.moves and ply < len(line.moves)
                move = line.moves[ply] if follows else chance.choice(position.legal_moves(99))
                position = position.play(move)
                continue
            known = player.book_moves(position)
            position = seat.move(position, Limit(ms=0.3))
            assert json.loads(seat.errors[-1]).get("book", False) == bool(known)
            assert not known or position.moves[ply] in known
            from_the_book += bool(known)
        seat.end()
    assert from_the_book >= 25


def test_a_bot_keeps_what_its_images_need_and_no_other_code_for_training():
    header = """
        #ifndef POCKETZERO_BOT
        constexpr int last_column = 8;
        inline int flipped(int column) { return last_column - column; }
        inline int unused(int column) { return column; }
        #endif
        struct Game {
          int column;
        #ifndef POCKETZERO_BOT
          Game image(int) const { return {flipped(column)}; }
          pz::Lines picture() const { return {}; }
        #endif
        };"""
    tokens = set(with_images(header))
    assert {"last_column", "flipped", "image"} <= tokens
    assert not {"unused", "picture"} & tokens


def test_self_play_starts_its_share_of_games_at_a_sketched_books_leaves():
    player = find_player(CONNECT4, "student:book=0")
    found = sketched_leaves(player, 50, evals=300)
    assert found == sketched_leaves(player, 50, evals=300)
    starts = tuple((leaf.setup, leaf.moves) for leaf in found)
    style = SelfPlayStyle(20, 8, 0.03, 0, 8, starts=starts, start_share=0.25)
    games = player.self_play(style, 1, 20_000, math.inf).to_pylist()
    given = [game for game in games if game["first_ply"]]
    assert 0.18 < len(given) / len(games) < 0.32
    for game in given:
        assert ("", tuple(game["moves"][: game["first_ply"]])) in starts
        assert RULES.position(game["moves"]).result == game["result"]
