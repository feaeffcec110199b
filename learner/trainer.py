"""One net's weights, their optimiser and their running average."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from pocketzero import UserError
from pocketzero.engine.inputs import Inputs
from pocketzero.engine.layers import hidden_of
from pocketzero.engine.rules import States
from pocketzero.learner.model import Weights, logits
from pocketzero.learner.quantise import bounds
from pocketzero.storage.tensors import Tensors

PROBE = 16384  # Positions in a batch that only measures.

Batch = tuple[Tensor, Tensor, Tensor]  # Active inputs, heads and targets.


def loss(weights: Weights, batch: Batch) -> Tensor:
    """The mean squared error of the values."""
    active, heads, targets = batch
    return functional.mse_loss(logits(weights, active, heads).tanh(), targets)


class Trainer:
    def __init__(
        self,
        inputs: Inputs,
        weights: Weights,
        device: str,
        decay: float,
        loss: Callable[[Weights, Batch], Tensor] = loss,
    ) -> None:
        self.inputs, self.device, self._loss = inputs, device, loss
        self.weights = {
            name: w.to(device, copy=True).requires_grad_() for name, w in weights.items()
        }
        self.average = {name: w.detach().clone() for name, w in self.weights.items()}
        self.bounds = bounds(inputs, hidden_of(weights))
        # Adam moves each weight equally far, so a sum of many rows needs a lower rate.
        groups = [
            {"params": [w], "share": inputs.max_active**-0.5 if name == "input_weight" else 1}
            | {"weight_decay": decay if name.endswith("weight") else 0}
            for name, w in self.weights.items()
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.995), fused=True)

    def batch(
        self, states: States, targets: NDArray[np.float32], random: np.random.Generator
    ) -> Batch:
        """Encode positions, each under a random symmetry."""
        images = random.integers(self.inputs.symmetries, size=len(states), dtype=np.uint8)
        return self.on_device(*self.inputs.encode(states, images), targets)

    def on_device(self, *arrays: NDArray[Any]) -> Batch:
        active, heads, values = (torch.from_numpy(array).to(self.device) for array in arrays)
        return active, heads, values

    def step(
        self,
        batch: Batch,
        rate: float,
        memory: float,
        view: Callable[[Weights], Weights] = lambda weights: weights,
    ) -> Tensor:
        """Learn from one batch and return its loss. The average spans about `memory` steps."""
        for group in self._optimiser.param_groups:
            group["lr"] = rate * group["share"]
        error = self._loss(view(self.weights), batch)
        self._optimiser.zero_grad()
        error.backward()
        self._optimiser.step()
        with torch.no_grad():
            for name, weight in self.weights.items():
                weight.clamp_(-self.bounds[name], self.bounds[name])
                self.average[name].lerp_(weight, 1 / max(1, memory))
        return error.detach()

    @torch.no_grad()
    def assign(self, weights: Weights) -> None:
        for name, weight in self.weights.items():
            self.average[name].copy_(weight.copy_(weights[name]))

    def state(self) -> Tensors:
        tensors: dict[str, NDArray[np.float32]] = {}
        for name, weight in self.weights.items():
            parts = {"weight": weight, "average": self.average[name]} | self._optimiser.state[
                weight
            ]
            tensors |= {f"{name}.{part}": t.detach().cpu().numpy() for part, t in parts.items()}
        return tensors

    @torch.no_grad()
    def restore(self, tensors: Tensors, prefix: str) -> None:
        for name, weight in self.weights.items():
            parts = {
                key.removeprefix(f"{prefix}{name}."): torch.tensor(tensor, device=self.device)
                for key, tensor in tensors.items()
                if key.startswith(f"{prefix}{name}.")
            }
            weight.copy_(parts.pop("weight"))
            self.average[name] = parts.pop("average")
            self._optimiser.state[weight] = parts


def finite(error: Tensor) -> float:
    if not math.isfinite(value := error.item()):
        raise UserError("The loss is no longer a number. Continue with a lower learner.rate.")
    return value


def falling_rate(rate: float, progress: float) -> float:
    """From `rate` at the start to a tenth of it at the end, along a cosine."""
    return rate * (0.55 + 0.45 * math.cos(math.pi * min(progress, 1)))
