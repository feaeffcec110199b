"""Train a large net from games, to label a student's positions."""

import time
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.learner.compress.student import GAME_PASSES, DistillationJob
from pocketzero.learner.data.batches import bundles
from pocketzero.learner.models.large import LargeNet
from pocketzero.learner.optimising.graphs import Graph
from pocketzero.learner.optimising.trainer import finite

RATE = 1e-3
DECAY = 0.1
BETAS = (0.9, 0.98)
WARM_UP_STEPS = 200
COOLING_SHARE = 0.7  # Over this last share of the training, the rate falls to 0.


class Size(NamedTuple):
    """A large net's shape, and the positions in one of its steps."""

    width: int
    depth: int
    batch: int


SIZES = {"cpu": Size(width=128, depth=2, batch=512), "cuda": Size(width=1024, depth=4, batch=8192)}


def train_large_teacher(inputs: Inputs, size: Size, job: DistillationJob) -> LargeNet:
    """Train on the job's games, until its steps, its seconds or GAME_PASSES passes run out."""
    began = time.monotonic()
    device, window = job.device, job.window
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(job.seed)
        net = LargeNet(inputs, size.width, size.depth).to(device)
    rate = torch.zeros((), device=device)
    optimiser = torch.optim.AdamW(
        net.parameters(), rate, BETAS, weight_decay=DECAY, fused=True, capturable=device == "cuda"
    )

    def learn(*bundle: Tensor) -> Tensor:
        for active, heads, targets in zip(*bundle, strict=True):
            optimiser.zero_grad()
            error = functional.mse_loss(net(active, heads), targets)
            error.backward()
            optimiser.step()
        return error.detach()

    graph = Graph(device)
    steps = min(job.steps, GAME_PASSES * len(window) / size.batch)
    source = partial(window.sample, newest=len(window))
    done = 0
    progress = 0.0
    with bundles(inputs, source, size.batch, device, np.random.default_rng(job.seed)) as stream:
        for bundle in stream:
            done += len(bundle[0])
            rate.fill_(RATE * min(1, done / WARM_UP_STEPS, (1 - progress) / COOLING_SHARE))
            error = graph.run(learn, *bundle)
            progress = max(done / steps, (time.monotonic() - began) / job.seconds)
            if progress >= 1:
                break
    finite(error)
    return net.requires_grad_(False)
