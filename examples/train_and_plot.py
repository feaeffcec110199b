"""Train a bot from Python, plot how it learned, and read its games.

python train_and_plot.py [KEY=VALUE...]
"""

import sys

import pyarrow.compute as pc
from matplotlib.figure import Figure

import pocketzero as pz

settings = sys.argv[1:] or ["minutes=2"]
run = pz.train(game="oware", run_dir="runs/example", overrides=settings, on_event=print)
print(f"The bot is {run.bot}.")

metrics = run.metrics()
figure = Figure(figsize=(8, 3), layout="constrained")
for axes, name in zip(figure.subplots(1, 2), ("rating", "loss"), strict=True):
    axes.plot(metrics["iteration"].to_numpy(), metrics[name].to_numpy(), marker=".")
    axes.set(xlabel="iteration", title=name)
figure.savefig("learning.png")

games = run.games()
whole = games.filter(pc.equal(games["first_ply"], 0))  # The others begin part way through.
plies = pc.mean(pc.list_value_length(whole["moves"])).as_py()
print(f"It played {len(whole):,} games, of {plies:.0f} plies on average.")
