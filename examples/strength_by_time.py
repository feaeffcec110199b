"""Plays each run that is named against mcts, and adds it to the plot in docs/figures.md."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

TABLE = Path(__file__).parent.parent / "docs" / "images" / "strength_by_time.csv"
GAMES, MS = 200, 5
OPENINGS = {"random": [], "level": ["--openings", "level"]}
WITH_A_STEAL = ("connect4", "yavalath")  # Random openings decide many of their games.


def measure(run: Path) -> list[dict[str, Any]]:
    config, rows = yaml.safe_load((run / "config.yaml").read_text("utf-8")), []
    if (config["cores"], config["iterations"]) != (2, None):
        sys.exit(f"{run} is not a timed run on two cores.")
    game, minutes = config["game"], f"{config['minutes']:g}"
    for openings in OPENINGS if game in WITH_A_STEAL else ["random"]:
        match = ["match", game, str(run), "mcts", f"--games={GAMES}", f"--ms={MS}", "--json"]
        command = [sys.executable, "-m", "pocketzero", *match, *OPENINGS[openings]]
        result = json.loads(subprocess.check_output(command))
        scores = {key: round(result[key], 4) for key in ("score", "score_low", "score_high")}
        rows.append({"game": game, "openings": openings, "minutes": minutes, **scores})
    return rows


def draw(rows: list[dict[str, Any]]) -> None:
    figure = Figure(figsize=(8, 4), layout="constrained")
    axes, games = figure.subplots(), sorted({row["game"] for row in rows})
    series = sorted({(row["game"], row["openings"]) for row in rows})
    for number, (game, openings) in enumerate(series):
        own = [row for row in rows if (row["game"], row["openings"]) == (game, openings)]
        minutes, score, low, high = (
            [float(row[key]) for row in own]
            for key in ("minutes", "score", "score_low", "score_high")
        )
        beside = [time * 1.02 ** (number - len(series) / 2) for time in minutes]
        colour, level = f"C{games.index(game)}", openings == "level"
        label = game + ", level openings" * level
        axes.plot(beside, score, "o--" if level else "o-", color=colour, label=label)
        axes.vlines(beside, low, high, color=colour, alpha=0.4)
    times = sorted({row["minutes"] for row in rows}, key=float)
    axes.set(xscale="log", xlabel="minutes of training on two cores")
    axes.set_title(f"Score against mcts at {MS} ms a move, with 95% intervals")
    axes.set_xticks(list(map(float, times)), times)
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", fontsize="small")
    figure.savefig(TABLE.with_suffix(".png"), dpi=110)


if __name__ == "__main__":
    known = list(csv.DictReader(TABLE.read_text().splitlines())) if TABLE.exists() else []
    known += [row for run in sys.argv[1:] for row in measure(Path(run))]
    latest = {(row["game"], row["openings"], float(row["minutes"])): row for row in known}
    table = [latest[key] for key in sorted(latest)]
    with TABLE.open("w", newline="") as file:
        writer = csv.DictWriter(file, table[0])
        writer.writeheader()
        writer.writerows(table)
    draw(table)
