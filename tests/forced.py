"""Prints data/paper_soccer.forced.jsonl: forced results from the ends of the games in a file."""

import json
import subprocess
import sys
from collections import Counter

from pocketzero.engine.definition.game import find_game
from pocketzero.engine.native.compiler import build
from pocketzero.engine.rules.files import read_positions
from pocketzero.engine.rules.positions import load_rules
from support import TESTS

EACH, HORIZON = 25, 8  # Positions for each number of turns up to this.


def prove(moves):
    """The result for the mover, and in how many turns it comes. See cpp/soccer_prover.cpp."""
    program = build("prover", (TESTS / "cpp" / "soccer_prover.cpp").read_text(), ["-O2"])
    said = subprocess.run([program], input=" ".join(moves) + "\n", capture_output=True, text=True)
    return tuple(map(int, said.stdout.split()))


if __name__ == "__main__":
    counts = Counter()
    for game in read_positions(load_rules(find_game("paper_soccer")), sys.argv[1]):
        found = {}  # Of each length, the game's earliest.
        for left in (turns for turns in range(1, HORIZON + 1) if counts[turns] < EACH):
            ply = max(0, len(game.moves) - left)
            value, turns = prove(game.moves[:ply])
            if not value:
                counts["given up"] += turns < 0
                break
            found[turns] = {"moves": game.moves[:ply], "value": value, "turns": turns}
        for turns, record in found.items():
            if counts[turns] < EACH:
                counts[turns] += 1
                print(json.dumps(record), flush=True)
        counts["games"] += 1
        if all(counts[turns + 1] == EACH for turns in range(HORIZON)):
            break
    print(dict(counts), file=sys.stderr)
