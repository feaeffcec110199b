"""A user's games with their results, as the learner gets them."""

import json
from pathlib import Path

import pytest

from pocketzero import UserError
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.results import read_results
from pocketzero.learner.data.targets import examples
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.shards import Shard, decode_shard, encode_shard
from support import records, start


def read(name, lines):
    Path("games").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return read_results(load_rules(find_game(name)), "games")


def learned(name, games):
    """Each position's bytes with its target, in order."""
    shard = Shard(0, "", encode_shard(games.table, Fingerprint(name, ""), ""))
    states, targets = examples(load_rules(find_game(name)), decode_shard(shard)[0], 0.85)
    return sorted(zip(map(bytes, states), targets.tolist(), strict=True))


@pytest.mark.parametrize("name", ["othello", "onitama"])
def test_each_position_learns_its_movers_result_and_repeats_change_nothing(name):
    """Othello has seats that move twice, and Onitama has setups."""
    games, expected, beginnings = records(f"{name}.games")[:40], [], []
    for game in games:
        position = start(name, game)
        for move in game["moves"]:
            expected.append((position.state, game["result"] * (1 - 2 * position.mover)))
            position = position.play(move)
        beginnings.append(game | {"moves": [move.swapcase() for move in game["moves"][:-2]]})
    assert learned(name, read(name, games)) == sorted(expected)
    messy = read(name, [*beginnings, *games[::-1], *games])
    assert (messy.repeats, learned(name, messy)) == (80, sorted(expected))


def test_a_last_position_is_learned_and_a_forfeit_is_not():
    lines = [{"moves": ["4"], "result": 1}, {"moves": ["3"], "forfeit": {"seat": 1}}]
    games, first = read("connect4", lines), load_rules(find_game("connect4")).position()
    assert games.forfeits == 1
    assert learned("connect4", games) == sorted([(first.state, 1), (first.play("4").state, -1)])


def test_all_bad_lines_are_named():
    lines = [
        {"moves": list("3030303")},
        {"moves": list("3030303"), "result": -1},
        {"moves": ["4"]},
        {"moves": ["4"], "result": "won"},
        {"moves": ["4"], "result": "1"},
        {"moves": ["4"], "result": True},
        {"moves": ["9"], "result": 0},
        [],
        {"moves": ["4"], "result": 0, "game": "Oware"},
    ]
    with pytest.raises(UserError) as refusal:
        read("connect4", lines)
    reasons = ["rules give seat 0 1", "needs seat 0's", '"won"', '"1". Give seat 0\'s as a number']
    reasons += ['"result" is true.', "illegal", "list of", "a game of oware"]
    said = str(refusal.value).splitlines()
    for number, (line, reason) in enumerate(zip(said, reasons, strict=True), 2):
        assert line.startswith(f"games, line {number}: ")
        assert reason in line
