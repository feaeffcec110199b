"""One net's weights, their optimiser and their running average."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from torch.optim.adamw import adamw

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import WEIGHT_SCALE, Layers, first_layer
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.data.batches import Batch
from pocketzero.learner.models.model import Expansion, Weights, first_units, outputs
from pocketzero.learner.models.quantise import bounds, to_integers
from pocketzero.learner.optimising.cpu_table import CpuTable
from pocketzero.learner.optimising.graphs import Graph
from pocketzero.learner.optimising.table import BETAS, EPSILON, Table, fresh_moments
from pocketzero.learner.recipe import Diverged
from pocketzero.storage.tensors import Tensors

PROBE = 4096  # Positions in a batch that is used for measurement, not for training.
TABLE = "input_weight"

Loss = Callable[[Tensor, Tensor], Tensor]  # Maps logits and targets to a loss.


def value_loss(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.mse_loss(logits[:, 0].tanh(), targets)


class Trainer:
    """Train one net with AdamW, and keep a running average of its weights.

    It learns the stored input weights, with their sums rounded as the engine will have them.
    """

    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        weights: Weights,
        device: str,
        decay: float,
        loss: Loss = value_loss,
        sharing: Sharing | None = None,
    ) -> None:
        self.hidden = list(hidden)
        self.sharing = sharing or Sharing.none(inputs.rows)
        self._expansion = Expansion(self.sharing, device)
        self.inputs, self.device, self._loss, self._decay = inputs, device, loss, decay
        self.weights = {
            name: w.to(device, copy=True).contiguous().requires_grad_()
            for name, w in weights.items()
        }
        self.average = {name: w.detach().clone() for name, w in self.weights.items()}
        self._bounds = bounds(inputs, hidden)
        self.table = table_kind(device)(
            self.weights[TABLE], self.average[TABLE], self.sharing, self._bounds[TABLE]
        )
        self._own = [name for name in weights if name != TABLE]
        # Adam moves each weight equally far, so a sum of many needs a lower rate, or its units die.
        self._shares = {
            TABLE: inputs.most_terms**-0.5,
            "hidden_weight": hidden[0] ** -0.5,
        }
        # These are tensors, so that they can change under a recorded step.
        self._rates = {name: torch.zeros((), device=device) for name in weights}
        self._blend = torch.zeros((), device=device)
        self._moments = {name: fresh_moments(self.average[name]) for name in self._own}
        self._moments[TABLE] = self.table.state
        self._graph = Graph(device)

    def set_rate(self, rate: float, memory: float) -> None:
        """Set the learning rate, and make the running average span about `memory` steps."""
        for name, tensor in self._rates.items():
            tensor.fill_(rate * self._shares.get(name, 1))
        self._blend.fill_(1 / max(1, memory))

    def learn(self, bundle: Batch) -> Tensor:
        """Take a step on each batch of a bundle, and return the sum of their losses.

        All of a trainer's bundles must have one shape.
        """
        return self._graph.run(self._each_step, *bundle)

    def _each_step(self, active: Tensor, heads: Tensor, targets: Tensor) -> Tensor:
        losses = [self.step(batch) for batch in zip(active, heads, targets, strict=True)]
        return torch.stack(losses).sum()

    def step(self, batch: Batch) -> Tensor:
        """Learn from one batch and return its loss."""
        error = self.find_gradients(batch)
        self.follow_gradients()
        return error

    def helper(self, table: Table) -> Self:
        """Return a trainer that finds gradients of its own for this one's weights."""
        helper = copy.copy(self)
        helper.weights = {name: w.detach().requires_grad_() for name, w in self.weights.items()}
        helper.table = table
        return helper

    def follow_gradients(self) -> None:
        """Move the weights and their running average by one step."""
        self.table.step(self._rates[TABLE], self._decay, self._blend)
        with torch.no_grad():
            for name in self._own:
                self._take_adamw_step(name)
                weight = self.weights[name].clamp_(-self._bounds[name], self._bounds[name])
                self.average[name].lerp_(weight, self._blend)

    def _take_adamw_step(self, name: str) -> None:
        """Move one tensor. The class torch.optim.AdamW would load torch's whole compiler first."""
        weight, moments = self.weights[name], self._moments[name]
        assert weight.grad is not None
        adamw(
            [weight],
            [weight.grad],
            [moments["exp_avg"]],
            [moments["exp_avg_sq"]],
            [],
            [moments["step"]],
            fused=True,
            capturable=self.device == "cuda",
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=self._rates[name],
            weight_decay=self._decay if name.endswith("weight") else 0.0,
            eps=EPSILON,
            maximize=False,
        )

    def find_gradients(self, batch: Batch) -> Tensor:
        """Set the gradients, and return the loss."""
        for weight in self.weights.values():
            weight.grad = None
        active, heads, targets = batch
        weights, table = self.weights, self.table
        units = self._first_units(active)
        if self._loss is value_loss and len(self.hidden) == 1:
            error = table.value_loss(
                units, heads, targets, weights["output_weight"], weights["output_bias"]
            )
        else:
            units.requires_grad_()
            error = self._loss(outputs(weights, self.hidden, units, heads), targets)
            error.backward()
        weights["input_bias"].grad = self._pass_back(active, units)
        return error.detach()

    def _first_units(self, active: Tensor) -> Tensor:
        return self.table.forward(active, self.weights["input_bias"])

    def _pass_back(self, active: Tensor, units: Tensor) -> Tensor:
        """Add to the table's gradient from `units.grad`, and return the gradient of the bias."""
        return self.table.backward(active, units)

    def reading(self, active: Tensor) -> tuple[Weights, Tensor]:
        """Return the running average as a plain net, and the indices of `active` in its rows.

        Its first layer is expanded and rounded, and may lack the rows that `active` does not use.
        """
        columns = self._integers(self._expansion.columns(self.average[TABLE]))
        return self.average | {TABLE: self._expansion.spread(columns) / WEIGHT_SCALE}, active

    def loss(self, batch: Batch) -> Tensor:
        """Return the running average's loss on a batch."""
        active, heads, targets = batch
        weights, active = self.reading(active)
        logits = outputs(weights, self.hidden, first_units(weights, active), heads)
        return self._loss(logits, targets)

    def layers(self, table: Tensor | None = None) -> Layers:
        """Return the running average in the engine's integers.

        `table`, if given, replaces the stored input weights.
        """
        table = self.average[TABLE] if table is None else table
        parts = self._expansion.columns(table), table[self.sharing.size :]
        first = first_layer(self.sharing, *(self._integers(part).cpu().numpy() for part in parts))
        return {**to_integers(self.average), **first}

    @torch.no_grad()
    def assign(self, weights: Weights) -> None:
        """Set both the weights and their running average."""
        for name, weight in self.weights.items():
            weight.copy_(weights[name])
            self.average[name].copy_(weight)
        self.table.expand()

    def state(self) -> Tensors:
        """Return the weights, their averages and the optimiser's moments, for a checkpoint."""
        tensors: dict[str, NDArray[np.float32]] = {}
        for name, weight in self.weights.items():
            parts = {"weight": weight, "average": self.average[name]} | self._moments[name]
            tensors |= {f"{name}.{part}": t.detach().cpu().numpy() for part, t in parts.items()}
        return tensors

    def restore(self, tensors: Tensors, prefix: str) -> None:
        """Load what `state` returned, from the tensors whose names begin with `prefix`."""

        def stored(name: str, part: str) -> Tensor:
            return torch.tensor(tensors[f"{prefix}{name}.{part}"], device=self.device)

        self.assign({name: stored(name, "weight") for name in self.weights})
        for name in self.weights:
            self.average[name].copy_(stored(name, "average"))
            for part, moment in self._moments[name].items():
                moment.copy_(stored(name, part))  # In place: kernels hold its address.

    def _integers(self, table: Tensor) -> Tensor:
        return (table.clamp(-self._bounds[TABLE], self._bounds[TABLE]) * WEIGHT_SCALE).round()


def table_kind(device: str) -> type[Table]:
    if device == "cpu":
        return CpuTable
    from pocketzero.learner.optimising.gpu_table import GpuTable  # Only CUDA builds bring Triton.

    return GpuTable


def finite(error: Tensor) -> float:
    """Return a scalar tensor's value. Raise Diverged if it is NaN or infinite."""
    value = error.item()
    if not math.isfinite(value):
        raise Diverged("The loss is no longer a number, which a lower learner.rate may cure.")
    return value


def falling_rate(rate: float, progress: float) -> float:
    """Return the learning rate on a cosine from `rate` at progress 0 to a tenth of it at 1."""
    return rate * (0.55 + 0.45 * math.cos(math.pi * min(progress, 1)))
