"""psyleague's cmd_play_game, with pocketzero as the referee. See docs/leagues.md.

python play_game.py GAME COMMAND COMMAND
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

STATISTIC = re.compile(r"^\[PDATA\] *(\w+) *= *(-?\d+(?:\.\d+)?) *$", re.MULTILINE)


def play(game: str, first: str, second: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "log.json")
        command = ["pocketzero", "referee", game, "-p1", first, "-p2", second, "-l", str(file)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        log = json.loads(file.read_text())
    scores = [log["scores"][seat] for seat in "01"]
    said = [STATISTIC.findall("".join(log["errors"][seat])) for seat in "01"]
    return {
        "ranks": [int(score < max(scores)) for score in scores],
        "errors": [int(score < 0) for score in scores],
        "test_data": {"seed": log["seed"]},
        "player_data": [{key: float(value) for key, value in pairs} for pairs in said],
    }


if __name__ == "__main__":
    print(json.dumps(play(*sys.argv[1:])))
