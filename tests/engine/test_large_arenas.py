"""Othello and Ultimate Tic-Tac-Toe, against outside truth and against their definitions."""

import random
from functools import cache
from itertools import product

import numpy as np
import pyspiel

from pocketzero.arena.lookup import find_net_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.meanings import meanings
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules
from support import positions

OTHELLO, UTTT = find_game("othello"), find_game("uttt")
LINES = ["012", "345", "678", "036", "147", "258", "048", "246"]


def test_othellos_perft_is_the_published_one():
    leaves = [4, 12, 56, 244, 1396, 8200, 55_092, 390_216]
    assert load_rules(OTHELLO).position().perft(8) == leaves


def test_othellos_endings_are_solved_as_openspiels_rules_solve_them():
    def exact(state):
        if state.is_terminal():
            return state.returns()[0]
        results = (exact(state.child(action)) for action in state.legal_actions())
        return min(results) if state.current_player() else max(results)

    spiel, chance, results = pyspiel.load_game("othello"), random.Random(1), set()
    seat = find_net_player(OTHELLO, "student").seat()
    for _ in range(150):
        ours, theirs = load_rules(OTHELLO).position(), spiel.new_initial_state()
        while len(ours.moves) < 53 and not ours.over:
            if theirs.current_player() != ours.mover:
                theirs.apply_action(theirs.string_to_action("pass"))
            actions = {theirs.action_to_string(action): action for action in theirs.legal_actions()}
            assert sorted(ours.legal_moves()) == sorted(actions)
            move = chance.choice(sorted(actions))
            ours, theirs = ours.play(move), theirs.child(actions[move])
        if theirs.current_player() != ours.mover:
            continue
        seat.begin(0)
        thought, result = seat.think(ours, Limit(evals=20)), exact(theirs)
        assert (thought.proven, thought.value) == (True, result * (1 - 2 * ours.mover))
        assert exact(theirs.child(theirs.string_to_action(thought.move))) == result
        results.add(result)
    assert results == {1, 0, -1}


def test_each_half_edge_of_mobility_shows_the_squares_that_it_names():
    for position in positions(OTHELLO, 3):
        rows = position.prompt()
        letters = {".": ".", "0": "B", "1": "W"}
        found = meanings(position, "mobility")
        halves = [meaning for meaning in found if meaning.text.startswith("half an edge")]
        assert len({tuple(half.places) for half in halves}) == 8
        for half in halves:
            shown = [rows[int(row) - 1]["abcdefgh".index(column)] for column, row in half.places]
            assert half.text[-6:-1] == "".join(letters[letter] for letter in shown)
        can_move = f"{('Black', 'White')[position.mover]} can move here"
        legal = [meaning.places[0] for meaning in found if meaning.text == can_move]
        assert sorted(legal) == sorted(position.legal_moves())


@cache
def use(board, cell, own):
    """What a free cell is good for: 1 more than the most own marks in a line that is still open."""
    lines = ([board[int(index)] for index in line] for line in LINES if str(cell) in line)
    return max((1 + line.count(own) for line in lines if set(line) <= {".", own}), default=0)


def test_the_cells_of_prospects_and_the_parts_of_patterns_follow_their_definition():
    inputs, generated = load_inputs(UTTT, "prospects"), load_inputs(UTTT, "patterns")
    patterns = generated.patterns
    assert len(np.unique(patterns.state_parts, axis=0)) == patterns.states
    for position in positions(UTTT, 10):
        rows, expected = position.picture(), []
        for number, (down, across) in enumerate(product((0, 3, 6), repeat=2)):
            board = "".join(row[across : across + 3] for row in rows[down : down + 3])
            expected += [
                16 * (9 * number + cell) + 4 * use(board, cell, "x") + use(board, cell, "o")
                for cell in range(9)
                if board[cell] == "."
            ]
        assert [index for index in inputs.active(position) if index < 1296] == expected
        boards = (divmod(index, patterns.states) for index in generated.active(position)[:9])
        parts = [
            144 * board + part
            for board, state in boards
            for part in patterns.state_parts[state]
            if part < 144
        ]
        assert parts == expected
