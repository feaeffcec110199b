from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
import pytest

from pitch import EDGES, POINTS, Pitch
from pocketzero.arena.nets import game_fingerprint, require_rules
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.fingerprint import inputs_fingerprint, rules_fingerprint
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.meanings import meanings
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from support import ENCODERS, edited, heaps, positions

CONNECT4, OWARE = find_game("connect4"), find_game("oware")
LINES = [
    [(row + k * up, column + k * right) for k in range(4)]
    for up, right in ((0, 1), (1, 1), (1, -1), (1, 0))
    for row in range(7 - 3 * up)
    for column in range(9)
    if 0 <= column + 3 * right < 9
]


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


def test_scalars_are_the_counts():
    counts, one_hot = load_inputs(OWARE, "scalars"), load_inputs(OWARE, "one_hot")
    assert counts.size == 14
    for position in positions(OWARE):
        seeds = Counter(counts.active(position))
        assert [26 * slot + min(seeds[slot], 25) for slot in range(14)] == one_hot.active(position)


def test_connect4s_cells_and_dead_discs():
    def dead(cells):
        alive = {
            cell
            for line in LINES
            for cell in line
            if {cells[other] for other in line} <= {"0", cells[cell]}
        }
        return {cell for cell in cells if cells[cell] != "0"} - alive

    # The worked example of the input set's author.
    rows = [
        "211221.11",
        "122122.22",
        "112211.21",
        "221112.12",
        "211221.11",
        "122112.22",
        "212212111",
    ]
    marks = [
        "xxxxx1.11",
        "xxxx22.22",
        "xxxxx1.xx",
        "xxxx12.xx",
        "xxxx21.11",
        "xxxxx2.22",
        "xxxxxx11x",
    ]
    example = {(r, c): rows[6 - r][c].replace(".", "0") for r in range(7) for c in range(9)}
    assert dead(example) == {(r, c) for r, c in example if marks[6 - r][c] == "x"}

    plain, marked = load_inputs(CONNECT4, "cells"), load_inputs(CONNECT4, "dead_discs")
    assert (plain.size, marked.size) == (126, 189)
    for position in positions(CONNECT4, 15):
        cells = board(position, "012")
        kinds = {cell: int(digit) - 1 for cell, digit in cells.items() if digit != "0"}
        for inputs, kind_of in ((plain, kinds), (marked, kinds | dict.fromkeys(dead(cells), 2))):
            assert inputs.active(position) == sorted(
                63 * k + 9 * r + c for (r, c), k in kind_of.items()
            )


def marks(cells, lines, side):
    threes = {
        trio[digits.index("0")]
        for trio in {tuple(line[k : k + 3]) for line in lines for k in (0, 1)}
        if sorted(digits := [cells[cell] for cell in trio]) == ["0", side, side]
    }
    threats = [
        (cell, gap)
        for line in lines
        if sorted(cells[cell] for cell in line) == ["0", "0", side, side]
        for cell, gap in permutations(cell for cell in line if cells[cell] == "0")
        if cell not in threes
    ]
    return [threes, {cell for cell, _ in threats}, {gap for _, gap in threats}]


def test_yavalaths_inputs_follow_their_definitions():
    game = find_game("yavalath")
    threats, tuples, plain = (load_inputs(game, name) for name in ("threats", "tuples", "cells"))
    places = [(x + max(0, y - 4), y) for y in range(9) for x in range(9 - abs(y - 4))]
    lines = [
        [(u + k * du, y + k * dy) for k in range(4)]
        for du, dy in ((1, 0), (0, 1), (1, 1))
        for u, y in places
        if (u + 3 * du, y + 3 * dy) in places
    ]
    assert (tuples.size, plain.size, len(lines)) == (8262, 122, 102)
    steals = Counter()
    for position in positions(game):
        seats = str.maketrans("12", "21" if position.mover else "12")
        digits = "".join(position.prompt()[1:10]).translate(seats)
        assert tuples.active(position) == line_inputs(dict(zip(places, digits, strict=True)), lines)
        stones = (61 * (int(digit) - 1) + cell for cell, digit in enumerate(digits) if digit != "0")
        assert plain.active(position) == sorted(stones)

        stolen = len(position.moves) > 1 and position.moves[0] == position.moves[1]
        steals[stolen] += 1
        sides = digits.translate(str.maketrans("12", "21" if stolen else "12"))
        cells = dict(zip(places, sides, strict=True))
        marked = marks(cells, lines, "1") + marks(cells, lines, "2")
        codes = (sum(1 << bit for bit in range(6) if cell in marked[bit]) for cell in places)
        extra = [8262 + 64 * number + code for number, code in enumerate(codes) if code]
        assert threats.active(position) == line_inputs(cells, lines) + extra
    assert min(steals[True], steals[False]) > 5


def test_onitamas_inputs_follow_their_definitions():
    game = find_game("onitama")
    hands, attacks, cards = (load_inputs(game, name) for name in ("hands", "attacks", "cards"))
    pairs = [{low, high} for high in range(16) for low in range(high)]
    possible = [
        (square, code)
        for square in range(25)
        for code in range(160)
        if (code % 5, code // 10 % 2) != (2, 1) and (code % 5, code // 40 % 2) != (4, 1)
        if (code % 5, square) not in ((2, 22), (4, 2))
    ]
    numbers = {pair: number for number, pair in enumerate(possible)}
    assert attacks.size == len(possible) == 3168
    for position in positions(game, 20):
        lines, sign = position.prompt(), 1 - 2 * position.mover
        letters = "".join(lines[4::-1])[::sign]
        pieces = [(".bBwW" if position.mover else ".wWbB").index(letter) for letter in letters]
        codes, plain = list(pieces), [25 * (p - 1) + at for at, p in enumerate(pieces) if p]
        attacked, held = set(), [set(), set(), set()]
        for owner, card, *steps in (map(int, line.split()) for line in lines[5:10]):
            place = 2 if owner < 0 else owner ^ position.mover
            plain.append(100 + 16 * place + card)
            held[place].add(card)
            weights = ({1: 5, 2: 10}, {3: 20, 4: 40}, {1: 80, 2: 80})[place]
            for at, piece in enumerate(pieces):
                for dx, dy in zip(steps[::2], steps[1::2], strict=True):
                    x, y = at % 5 + sign * dx, at // 5 + sign * dy
                    if piece in weights and (dx or dy) and 0 <= x < 5 and 0 <= y < 5:
                        attacked.add((5 * y + x, weights[piece]))
        for square, weight in attacked:
            codes[square] += weight
        assert attacks.active(position) == [numbers[pair] for pair in enumerate(codes)]
        assert cards.active(position) == sorted(plain)
        assert hands.active(position) == [
            *attacks.active(position),
            3168 + pairs.index(held[0]),
            3288 + pairs.index(held[1]),
            3408 + 80 * pieces.count(1) + 16 * pieces.count(3) + held[2].pop(),
        ]


def test_onitamas_card_inputs_name_their_cards_and_holders():
    setup = '{"centre":12,"seat0":[2,9],"seat1":[4,1]}'
    position = load_rules(find_game("onitama")).position(["2 D1C2"], setup)
    assert [(found.text, found.places) for found in meanings(position, "hands")[-3:]] == [
        ("held by seat 1", ["card 1", "card 4"]),
        ("held by seat 0", ["card 9", "card 12"]),
        ("in the centre, while the mover has 4 pawns to 4", ["card 2"]),
    ]


def test_paper_soccers_inputs_equal_a_plain_search():
    game = find_game("paper_soccer")
    sets = [load_inputs(game, name) for name in ("distances", "degrees", "edges")]
    assert [inputs.size for inputs in sets] == [1156, 7036, 421]
    for position in positions(game, 12):
        field = Pitch(position.moves, turned=position.mover)
        edges = [number for number, edge in enumerate(EDGES) if edge in field.drawn]
        far, free = field.distances(), [max(0, len(field.exits(point)) - 1) for point in POINTS]
        expected = [
            [316 + 8 * n + far[point] for n, point in enumerate(POINTS)],
            [316 + 64 * n + 8 * far[point] + free[n] for n, point in enumerate(POINTS)],
            [316 + POINTS.index(field.ball)],
        ]
        assert [inputs.active(position) for inputs in sets] == [edges + more for more in expected]


@pytest.mark.parametrize(("name", "encoder"), [pair for pair in ENCODERS if pair[0] != "oware"])
def test_each_symmetry_permutes_the_inputs(name, encoder):
    game = find_game(name)
    inputs, states = load_inputs(game, encoder), stack(load_rules(game), positions(game, 10))

    def where_each_input_is_active(symmetry):
        seen = defaultdict(list)
        active = inputs.encode(states, np.full(len(states), symmetry, np.uint8))[0]
        for number, row in enumerate(active.tolist()):
            for index in row:
                seen[index].append(number)
        return seen

    images = [where_each_input_is_active(symmetry) for symmetry in range(inputs.symmetries)]
    assert len(images) == {"yavalath": 12, "dandelions": 8, "othello": 8, "uttt": 16}.get(name, 2)
    for number, image in enumerate(images):
        assert sorted(image.values()) == sorted(images[0].values())
        assert image not in images[:number]


def test_fingerprints_see_behaviour_and_nothing_else():
    def prints(game):
        return rules_fingerprint(game, ()), inputs_fingerprint(game, "one_hot", ())

    rules, inputs = prints(OWARE)
    backwards = "std::reverse(list.items, list.items + list.count); return list;"
    assert prints(edited(OWARE, "return list;", backwards)) == (rules, inputs)
    assert rules_fingerprint(edited(OWARE, "++ply == 200", "++ply == 202"), ()) != rules
    other_inputs = prints(edited(OWARE, "(game.own_score, 25)", "(game.own_score, 20)"))
    assert other_inputs[0] == rules
    assert other_inputs[1] != inputs


def test_a_new_way_of_dealing_keeps_stored_files_valid():
    game = edited(heaps(), "random.below(7)", "random.below(6)")
    assert game_fingerprint(game) != game_fingerprint(heaps())
    require_rules(game, game_fingerprint(heaps()), "the net")
