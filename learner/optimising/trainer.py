"""One net's weights, their optimiser and their running average."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import WEIGHT_SCALE, Layers, first_layer
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.engine.rules.states import States
from pocketzero.learner.models.model import Expansion, Weights, first_units, outputs
from pocketzero.learner.models.quantise import bounds, to_integers
from pocketzero.learner.optimising.table import BETAS, EPSILON, FACTOR_RATE, NativeTable
from pocketzero.learner.recipe import Diverged
from pocketzero.storage.tensors import Tensors

PROBE = 4096  # Positions in a batch that only measures.
TABLE = "input_weight"

Batch = tuple[Tensor, Tensor, Tensor]  # Active inputs, heads and targets.
Loss = Callable[[Tensor, Tensor], Tensor]  # From logits and targets.


def value_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.mse_loss(logits[:, 0].tanh(), targets)


class Trainer:
    """It learns the stored input weights, with their sums rounded as the engine will have them.

    `native` is for a CPU. Without it, all is torch's own, and no step waits for the host.
    """

    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        weights: Weights,
        device: str,
        decay: float,
        loss: Loss = value_loss,
        native: bool = True,
        sharing: Sharing | None = None,
    ) -> None:
        self.hidden = list(hidden)
        self.sharing = sharing or Sharing.none(inputs.size)
        self._expansion = Expansion(self.sharing, device)
        self.inputs, self.device, self._loss, self._decay = inputs, device, loss, decay
        self.weights = {
            name: w.to(device, copy=True).contiguous().requires_grad_()
            for name, w in weights.items()
        }
        self.average = {name: w.detach().clone() for name, w in self.weights.items()}
        self._bounds = bounds(inputs, hidden)
        on_cpu = native and device == "cpu"
        parts = self.weights[TABLE], self.average[TABLE], self.sharing, self._bounds[TABLE]
        self.table = NativeTable(*parts) if on_cpu else None
        self._own = [name for name in weights if not (on_cpu and name == TABLE)]
        # Adam moves each weight equally far, so a sum of many needs a lower rate, or its units die.
        self._shares = {
            TABLE: inputs.max_active**-0.5,
            "hidden_weight": hidden[0] ** -0.5,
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

    def set_rate(self, rate: float, memory: float) -> None:
        """The average spans about `memory` steps."""
        for name, tensor in self._rates.items():
            tensor.fill_(rate * self._shares.get(name, 1))
        self._blend.fill_(1 / max(1, memory))

    def step(self, batch: Batch) -> Tensor:
        """Learn from one batch and return its loss."""
        self._optimiser.zero_grad()
        if self.table:
            error = self._native_gradients(self.table, batch)
            self.table.step(self._rates[TABLE].item(), self._decay, self._blend.item())
            self._optimiser.step()
        else:
            error = self._gradients(batch)
            shared = self.weights[TABLE].detach()[self.sharing.size :]
            before = shared.clone()
            self._optimiser.step()
            shared.lerp_(before, 1 - FACTOR_RATE)
        with torch.no_grad():
            for name in self._own:
                weight = self.weights[name].clamp_(-self._bounds[name], self._bounds[name])
                self.average[name].lerp_(weight, self._blend)
        return error.detach()

    def _gradients(self, batch: Batch) -> Tensor:
        """They pass straight through the rounding."""
        (active, heads, targets), weights = batch, self.weights
        columns = self._expansion.columns(weights[TABLE])
        rounded = columns + (self._integers(columns) / WEIGHT_SCALE - columns).detach()
        units = first_units(weights | {TABLE: self._expansion.spread(rounded)}, active)
        (error := self._loss(outputs(weights, self.hidden, units, heads), targets)).backward()
        return error

    def _native_gradients(self, table: NativeTable, batch: Batch) -> Tensor:
        (active, heads, targets), weights = batch, self.weights
        units = table.forward(active, weights["input_bias"])
        if self._loss is value_loss and len(self.hidden) == 1:
            output = weights["output_weight"], weights["output_bias"]
            error = table.value_loss(units, heads, targets, *output)
        else:
            error = self._loss(
                outputs(weights, self.hidden, units.requires_grad_(), heads), targets
            )
            error.backward()
        weights["input_bias"].grad = table.backward(active, units)
        return error

    def whole(self) -> Weights:
        """The running average, with its whole first layer."""
        columns = self._integers(self._expansion.columns(self.average[TABLE]))
        return self.average | {TABLE: self._expansion.spread(columns) / WEIGHT_SCALE}

    def loss(self, batch: Batch) -> Tensor:
        """Of the running average."""
        (active, heads, targets), weights = batch, self.whole()
        return self._loss(
            outputs(weights, self.hidden, first_units(weights, active), heads), targets
        )

    def layers(self, table: Tensor | None = None) -> Layers:
        """The running average, for the engine. `table` takes the place of its stored weights."""
        table = self.average[TABLE] if table is None else table
        parts = self._expansion.columns(table), table[self.sharing.size :]
        first = first_layer(self.sharing, *(self._integers(part).cpu().numpy() for part in parts))
        return {**to_integers(self.average), **first}

    @torch.no_grad()
    def assign(self, weights: Weights) -> None:
        for name, weight in self.weights.items():
            self.average[name].copy_(weight.copy_(weights[name]))
        if self.table:
            self.table.expand()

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
            moments = self._moments(name)
            for part in ("step", "exp_avg", "exp_avg_sq"):  # The native table keeps its addresses.
                moments.setdefault(part, tensor := stored(name, part)).copy_(tensor)

    def _moments(self, name: str) -> dict[str, Tensor]:
        if self.table and name == TABLE:
            return self.table.state
        state: dict[str, Tensor] = self._optimiser.state[self.weights[name]]
        return state

    def _integers(self, table: Tensor) -> Tensor:
        return (table.clamp(-self._bounds[TABLE], self._bounds[TABLE]) * WEIGHT_SCALE).round()


def finite(error: Tensor) -> float:
    if not math.isfinite(value := error.item()):
        raise Diverged("The loss is no longer a number, which a lower learner.rate may cure.")
    return value


def falling_rate(rate: float, progress: float) -> float:
    """From `rate` at the start to a tenth of it at the end, along a cosine."""
    return rate * (0.55 + 0.45 * math.cos(math.pi * min(progress, 1)))
