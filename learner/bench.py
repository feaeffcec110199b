"""Time the learner against an embedding bag, and check the GPU's gradients against the CPU's.

    python -m pocketzero.learner.bench [--json]

It needs only torch, numpy, pyarrow, safetensors, filelock and a C++ compiler.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import nn

from pocketzero.engine.bench.timing import Measurement, measure, rate
from pocketzero.engine.definition.game import BUILT_IN, Game
from pocketzero.engine.definition.settings import fields_of
from pocketzero.engine.nets.fingerprint import rules_fingerprint
from pocketzero.engine.nets.inputs import Inputs, load_inputs
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.errors import UserError
from pocketzero.learner.data.batches import Batch, on_device
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.device import feeding_threads
from pocketzero.learner.methods.value import ValueLearner
from pocketzero.learner.models.model import initial_weights
from pocketzero.learner.optimising.trainer import Trainer
from pocketzero.learner.recipe import LearnerSetup, Pacing, Recipe
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import NetFile
from pocketzero.storage.shards import Shard, encode_shard

GAME = "connect4"
WIDTH = 64
SETS = {"tuples": {"struct": "Tuples"}, "threats": {"struct": "Threats"}}
# The default settings of a run.
RECIPE = Recipe(
    batch=2048,
    rate=0.01,
    decay=0.1,
    reuse=4,
    horizon=0.85,
    window_share=0.3,
    window_megabytes=1024,
    share=True,
)
STYLE = SelfPlayStyle(evals=30, opening_plies=8, temperature=0.03, side_games=0.1, side_plies=8)
SHARD = 200_000  # Positions in one shard.
SHARDS = {"cpu": 1, "cuda": 32}
BASELINE_BATCHES = {"cpu": 25, "cuda": 500}
NAMES = {"cpu": "learner_vs_embeddingbag", "cuda": "gpu_learner_vs_embeddingbag"}


def measurements(only: Collection[str] | None = None) -> Iterator[Measurement]:
    """Yield the learner's speed on each available device. `only` selects measurements by name."""
    torch.set_num_threads(1)
    header = BUILT_IN / f"{GAME}.hpp"
    facts = fields_of({"clock": {"turn_ms": 100}, "encoders": SETS}, GAME)
    inputs = load_inputs(Game(GAME, header.read_text("utf-8"), "", header, **facts), "tuples")
    for device in ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",):
        if not only or NAMES[device] in only:
            yield _compare(inputs, device)


def check_gradients(inputs: Inputs, batch: Batch) -> None:
    """Raise AssertionError unless the GPU's gradients on `batch` are close to the CPU's."""
    for hidden in ([WIDTH], [WIDTH, 16]):
        sharing = sharing_for(inputs, WIDTH)
        start = initial_weights(inputs, hidden, seed=1, sharing=sharing)
        means = []  # After one step, Adam's mean is a fixed share of the gradient.
        for device in ("cpu", "cuda"):
            trainer = Trainer(inputs, hidden, start, device, RECIPE.decay, sharing=sharing)
            trainer.step(on_device(batch, device))
            state = trainer.state()
            means.append({name: state[f"{name}.exp_avg"] for name in start})
        torch.testing.assert_close(*means, atol=1e-7, rtol=1e-3)


def _compare(inputs: Inputs, device: str) -> Measurement:
    shards = _play(inputs.game, SHARDS[device], feeding_threads(device))
    replay = Replay(inputs.game, RECIPE.window_megabytes, RECIPE.horizon)
    replay.recall(shards)
    random = np.random.default_rng(1)
    batches: list[Batch] = []
    for _ in range(BASELINE_BATCHES[device]):
        states, targets = replay.window.sample(random, RECIPE.batch, len(replay.window))
        active, heads = map(torch.from_numpy, inputs.encode(states))
        batches.append((active.to(device), heads.to(device), torch.from_numpy(targets).to(device)))
    if device == "cuda":
        check_gradients(inputs, batches[0])
    learner = ValueLearner(LearnerSetup(inputs.game, inputs.name, [WIDTH], RECIPE, device, seed=1))
    losses: list[float] = []

    def learn() -> int:
        metrics = learner.learn(shards, Pacing(progress=0))
        assert metrics
        losses.append(metrics.fresh_loss)
        return metrics.steps * RECIPE.batch

    clock = time.process_time if device == "cpu" else time.perf_counter
    ours = rate(learn, clock)
    baseline = rate(_embedding_bag(inputs, batches), clock)
    record = measure(GAME, NAMES[device], "positions/s", ours, baseline)
    if not losses[-1] < 0.8 * losses[0]:
        raise UserError(f"The learner does not learn on {device}. Its losses were {losses}.")
    return record


def _play(game: Game, count: int, threads: int) -> list[Shard]:
    """Return `count` shards of self-play by the shipped student."""
    net = NetFile.read(
        Folder.local(Path(__file__).parent.parent / "models" / GAME), "student.safetensors"
    )
    network = Network(load_inputs(game, net.encoder.name), net.architecture.hidden, net.layers)
    rules = Fingerprint(GAME, rules_fingerprint(game, ()))

    def play(seed: int) -> Shard:
        games = network.self_play(game.search, STYLE, seed, SHARD)
        return Shard(seed, "a shard", encode_shard(games, rules, net.id))

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(play, range(count)))


def _embedding_bag(inputs: Inputs, batches: list[Batch]) -> Callable[[], int]:
    """Return a function that trains the same net in plain PyTorch, as the baseline.

    Its batches are already on the device. It returns the number of positions that it learned.
    """
    device = batches[0][0].device
    bag = nn.EmbeddingBag(inputs.size, WIDTH, mode="sum", device=device)
    output = nn.Linear(WIDTH, inputs.heads, device=device)
    nn.init.normal_(bag.weight, std=0.02)
    optimiser = torch.optim.Adam([*bag.parameters(), *output.parameters()], lr=1e-3)

    def learn() -> int:
        for active, heads, targets in batches:
            values = output(bag(active).clamp(0, 1) ** 2).gather(1, heads[:, None])[:, 0].tanh()
            error = nn.functional.mse_loss(values, targets)
            optimiser.zero_grad()
            error.backward()
            optimiser.step()
        error.item()  # Waits for a GPU.
        return len(batches) * RECIPE.batch

    return learn


@contextmanager
def scratch_cache() -> Iterator[None]:
    """Compile into a temporary folder unless one is chosen. The usual one needs another library."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("POCKETZERO_CACHE", cache)
        yield


def main() -> None:
    with scratch_cache():
        for record in measurements():
            print(json.dumps(asdict(record)) if "--json" in sys.argv else record, flush=True)
    checked = "match the CPU's" if torch.cuda.is_available() else "were not checked: there is none"
    print(f"The GPU's gradients {checked}.", file=sys.stderr)


if __name__ == "__main__":
    main()
