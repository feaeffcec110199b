from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from pocketzero.engine.fingerprint import inputs_fingerprint, rules_fingerprint
from pocketzero.engine.game import find_game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.rules import load_rules
from support import heaps, records

CONNECT4, OWARE = find_game("connect4"), find_game("oware")
LINES = [
    [(row + k * up, column + k * right) for k in range(4)]
    for up, right in ((0, 1), (1, 1), (1, -1), (1, 0))
    for row in range(7 - 3 * up)
    for column in range(9)
    if 0 <= column + 3 * right < 9
]


def positions(game, count=40):
    for record in records(f"{game.name}.games")[:count]:
        position = load_rules(game).position()
        for move in record["moves"]:
            yield position
            position = position.play(move)


def board(position, digits):
    rows = position.prompt()[7:0:-1]
    return {(r, c): digits[".01".index(rows[r][c])] for r in range(7) for c in range(9)}


def line_inputs(cells, lines):
    return [81 * i + int("".join(cells[cell] for cell in line), 3) for i, line in enumerate(lines)]


def test_tuples_follow_their_definition():
    inputs = load_inputs(CONNECT4, "tuples")
    assert (inputs.size, len(LINES)) == (10_206, 126)
    for position in positions(CONNECT4):
        assert inputs.active(position) == line_inputs(board(position, "012"), LINES)


def test_threats_follow_their_definition():
    inputs = load_inputs(CONNECT4, "threats")
    for position in positions(CONNECT4):
        cells = board(position, "021" if "STEAL" in position.moves else "012")
        expected, threats = line_inputs(cells, LINES[:90]), defaultdict(int)
        for line in LINES:
            for side in (1, 2):
                if Counter(cells[cell] for cell in line) == {"0": 1, str(side): 3}:
                    threats[next(cell for cell in line if cells[cell] == "0")] |= side
        for column in range(9):
            discs = "".join(cells[row, column] for row in range(7)).rstrip("0")
            top = sum(4 >> k for k, disc in enumerate(discs[::-1][:3]) if disc == "1")
            expected.append(7290 + 64 * column + 8 * len(discs) + top)
            below = 0
            for row in range(7):
                if sides := threats[row, column]:
                    stacked, gap = bool(sides & threats[row - 1, column]), min(row - len(discs), 2)
                    kind = 12 * (sides - 1) + 6 * (row % 2) + 3 * stacked + gap
                    expected.append(7866 + 36 * below + kind)
                    ends = below == 16 or sides == 3 or stacked
                    below = 16 if ends else below | sides << 2 * (row % 2)
        assert inputs.active(position) == sorted(expected)


def test_one_hot_follows_its_definition():
    inputs = load_inputs(OWARE, "one_hot")
    assert inputs.size == 364
    scores, seeds = [0, 0], 48
    for position in positions(OWARE):
        pits = [int(pit) for pit in position.prompt()[0].split()]
        scores = scores if position.moves else [0, 0]
        scores[1 - position.mover] += seeds - sum(pits) if position.moves else 0
        seeds, counts = sum(pits), [*pits, scores[position.mover], scores[1 - position.mover]]
        assert inputs.active(position) == [26 * i + min(n, 25) for i, n in enumerate(counts)]


def test_an_input_with_a_count_is_repeated():
    position = load_rules(heaps()).position(setup="203")
    assert load_inputs(heaps(), "counts").active(position) == [0, 0, 2, 2, 2]


@pytest.mark.parametrize("encoder", CONNECT4.encoders)
def test_the_mirror_is_the_mirrored_game_and_permutes_the_inputs(encoder):
    rules, inputs = load_rules(CONNECT4), load_inputs(CONNECT4, encoder)
    plain = list(positions(CONNECT4))
    flipped = [
        rules.position(m if m == "STEAL" else str(8 - int(m)) for m in p.moves) for p in plain
    ]
    imaged = inputs.encode(rules.stack(plain), np.ones(len(plain), np.uint8))
    for actual, expected in zip(imaged, inputs.encode(rules.stack(flipped)), strict=True):
        assert (actual == expected).all()

    def where_each_input_is_active(active):
        seen = defaultdict(list)
        for number, row in enumerate(active.tolist()):
            for index in row:
                seen[index].append(number)
        return sorted(seen.values())

    original = inputs.encode(rules.stack(plain))[0]
    assert where_each_input_is_active(original) == where_each_input_is_active(imaged[0])


def edited(game, old, new):
    assert old in game.header
    return replace(game, header=game.header.replace(old, new))


def test_fingerprints_see_behaviour_and_nothing_else():
    def prints(game):
        return rules_fingerprint(game), inputs_fingerprint(game, "one_hot")

    rules, inputs = prints(OWARE)
    backwards = "std::reverse(list.items, list.items + list.count); return list;"
    assert prints(edited(OWARE, "return list;", backwards)) == (rules, inputs)
    assert rules_fingerprint(edited(OWARE, "++ply == 200", "++ply == 202")) != rules
    other_inputs = prints(edited(OWARE, "(game.own_score, 25)", "(game.own_score, 20)"))
    assert other_inputs[0] == rules
    assert other_inputs[1] != inputs
