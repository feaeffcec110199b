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
from pocketzero.engine.layers import WEIGHT_SCALE, Layers, hidden_of
from pocketzero.engine.rules import States
from pocketzero.learner.model import Weights, first_units, outputs
from pocketzero.learner.quantise import bounds, to_integers
from pocketzero.learner.table import BETAS, EPSILON, NativeTable
from pocketzero.storage.tensors import Tensors

PROBE = 4096  # Positions in a batch that only measures.
TABLE = "input_weight"

Batch = tuple[Tensor, Tensor, Tensor]  # Active inputs, heads and targets.
Loss = Callable[[Tensor, Tensor], Tensor]  # From logits and targets.


def value_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.mse_loss(logits[:, 0].tanh(), targets)


class Trainer:
    """It learns with its input weights rounded as the engine will have them.

    `native` is for a CPU. Without it, all is torch's own, and no step waits for the host.
    """

    def __init__(
        self,
        inputs: Inputs,
        weights: Weights,
        device: str,
        decay: float,
        loss: Loss = value_loss,
        native: bool = True,
    ) -> None:
        self.inputs, self.device, self._loss, self._decay = inputs, device, loss, decay
        self.weights = {
            name: w.to(device, copy=True).contiguous().requires_grad_()
            for name, w in weights.items()
        }
        self.average = {name: w.detach().clone() for name, w in self.weights.items()}
        self._bounds, self._grid = bounds(inputs, hidden_of(weights)), 1
        on_cpu = native and device == "cpu"
        self._table = NativeTable(self.weights[TABLE], self.average[TABLE]) if on_cpu else None
        self._own = [name for name in weights if not (on_cpu and name == TABLE)]
        # Adam moves each weight equally far, so a sum of many needs a lower rate, or its units die.
        self._shares = {
            TABLE: inputs.max_active**-0.5,
            "hidden_weight": hidden_of(weights)[0] ** -0.5,
        }
        # These are tensors, so that they can change under a captured step.
        self._rates = {name: torch.zeros((), device=device) for name in weights}
        self._blend = torch.zeros((), device=device)
        groups = [
            {
                "params": [self.weights[name]],
                "lr": self._rates[name],
                "weight_decay": decay * name.endswith("weight"),
            }
            for name in self._own
        ]
        self._optimiser = torch.optim.AdamW(
            groups, betas=BETAS, eps=EPSILON, fused=True, capturable=device == "cuda"
        )

    def batch(
        self, states: States, targets: NDArray[np.float32], random: np.random.Generator
    ) -> Batch:
        """Encode positions, each under a random symmetry."""
        images = random.integers(self.inputs.symmetries, size=len(states), dtype=np.uint8)
        return self.on_device(*self.inputs.encode(states, images), targets)

    def on_device(self, *arrays: NDArray[Any]) -> Batch:
        active, heads, values = (torch.from_numpy(array).to(self.device) for array in arrays)
        return active, heads, values

    def set_pace(self, rate: float, memory: float) -> None:
        """The average spans about `memory` steps."""
        for name, tensor in self._rates.items():
            tensor.fill_(rate * self._shares.get(name, 1))
        self._blend.fill_(1 / max(1, memory))

    def set_grid(self, step: int, top: int) -> None:
        """From now on, an input weight is at most `top` times `step` integers."""
        self._grid = step
        self._bounds[TABLE] = min(self._bounds[TABLE], top * step / WEIGHT_SCALE)
        if self._table:
            self._table.round(step)

    def step(self, batch: Batch) -> Tensor:
        """Learn from one batch and return its loss."""
        active, heads, targets = batch
        table, bias = self.weights[TABLE], self.weights["input_bias"]
        if self._table:
            units = self._table.forward(active, bias)
        else:  # The gradient passes straight through the rounding.
            rounded = table + (self._rounded(table) - table).detach()
            units = first_units(self.weights | {TABLE: rounded}, active)
        error = self._loss(outputs(self.weights, units, heads), targets)
        self._optimiser.zero_grad()
        error.backward()
        if self._table:
            bias.grad = self._table.backward(active, units)
            self._table.step(
                self._rates[TABLE].item(), self._decay, self._bounds[TABLE], self._blend.item()
            )
        self._optimiser.step()
        with torch.no_grad():
            for name in self._own:
                weight = self.weights[name].clamp_(-self._bounds[name], self._bounds[name])
                self.average[name].lerp_(weight, self._blend)
        return error.detach()

    def loss(self, batch: Batch) -> Tensor:
        """Of the running average."""
        active, heads, targets = batch
        return self._loss(outputs(self.average, first_units(self.average, active), heads), targets)

    def layers(self) -> Layers:
        """The running average, for the engine."""
        return to_integers(self.average | {TABLE: self._rounded(self.average[TABLE])})

    @torch.no_grad()
    def assign(self, weights: Weights) -> None:
        for name, weight in self.weights.items():
            self.average[name].copy_(weight.copy_(weights[name]))
        if self._table:
            self._table.round(self._grid)

    def state(self) -> Tensors:
        tensors: dict[str, NDArray[np.float32]] = {}
        for name, weight in self.weights.items():
            parts = {"weight": weight, "average": self.average[name]} | self._moments(name)
            tensors |= {f"{name}.{part}": t.detach().cpu().numpy() for part, t in parts.items()}
        return tensors

    def restore(self, tensors: Tensors, prefix: str) -> None:
        def stored(name: str, part: str) -> Tensor:
            return torch.tensor(tensors[f"{prefix}{name}.{part}"], device=self.device)

        self.assign({name: stored(name, "weight") for name in self.weights})
        for name in self.weights:
            self.average[name].copy_(stored(name, "average"))
            self._moments(name).update(
                {part: stored(name, part) for part in ("step", "exp_avg", "exp_avg_sq")}
            )

    def _moments(self, name: str) -> dict[str, Tensor]:
        if self._table and name == TABLE:
            return self._table.state
        state: dict[str, Tensor] = self._optimiser.state[self.weights[name]]
        return state

    def _rounded(self, table: Tensor) -> Tensor:
        return (table * (WEIGHT_SCALE / self._grid)).round() * (self._grid / WEIGHT_SCALE)


def finite(error: Tensor) -> float:
    if not math.isfinite(value := error.item()):
        raise UserError("The loss is no longer a number. Continue with a lower learner.rate.")
    return value


def falling_rate(rate: float, progress: float) -> float:
    """From `rate` at the start to a tenth of it at the end, along a cosine."""
    return rate * (0.55 + 0.45 * math.cos(math.pi * min(progress, 1)))
