"""The input weights on a CPU. They are nearly all of a net, so they bypass autograd."""

import math

import torch
from torch import Tensor

from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.optimising.kernels import AdamStep, Table, load_kernels

BETAS, EPSILON = (0.9, 0.995), 1e-8
FACTOR_RATE = 0.2  # Of the rate. A position moves a factor's row through many inputs at once.


class NativeTable:
    """It changes `weights` and `average` in place. `state` is as torch's AdamW would keep it.

    bindings/rows.cpp explains `penalties` and `steps`.
    """

    def __init__(self, weights: Tensor, average: Tensor, sharing: Sharing, bound: float) -> None:
        (rows, columns), size = weights.shape, sharing.size
        width = columns * sharing.blocks
        self._kernels = load_kernels(width, columns)
        self.state = {part: torch.zeros(weights.shape) for part in ("exp_avg", "exp_avg_sq")}
        self.penalties, self.steps = torch.zeros(rows), torch.ones(rows)
        self._gradient = torch.zeros(size + 1, width)
        self._layer = torch.zeros(size, width, dtype=torch.int16)
        self._held = (
            *(torch.tensor(array).contiguous() for array in (sharing.images, sharing.factors)),
            *(weights.detach(), *self.state.values(), average, self.penalties, self.steps),
            *(self._gradient, torch.zeros(rows - size, columns), self._layer),
        )
        addresses = (tensor.data_ptr() for tensor in self._held)
        self._table = Table(size, rows, sharing.factors.shape[1], *addresses, bound)
        self.state["step"] = torch.zeros(())
        self.expand()

    def expand(self) -> None:
        """Call it after changing the weights."""
        self._kernels.pz_expand(self._table)

    def forward(self, active: Tensor, bias: Tensor) -> Tensor:
        """The first layer's activations."""
        units = torch.empty(len(active), len(bias))
        self._kernels.pz_forward(
            self._layer.data_ptr(), *self._rows(active), bias.data_ptr(), units.data_ptr()
        )
        return units

    def value_loss(
        self, units: Tensor, heads: Tensor, targets: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        """For a value net with one hidden layer. It sets the gradients as autograd would."""
        if (heads.dtype, targets.dtype) != (torch.int64, torch.float32):
            raise ValueError("the kernels read 64-bit heads and 32-bit targets")
        units.grad = torch.empty_like(units)
        weight.grad, bias.grad = torch.zeros_like(weight), torch.zeros_like(bias)
        tensors = units, heads, targets, weight, bias, weight.grad, bias.grad, units.grad
        return torch.tensor(self._kernels.pz_value_loss(len(units), *map(Tensor.data_ptr, tensors)))

    def backward(self, active: Tensor, units: Tensor) -> Tensor:
        """Takes up the gradient of `units`, and returns that of the bias."""
        assert units.grad is not None
        terms, bias = units.grad.contiguous(), self._gradient[-1].zero_()
        self._kernels.pz_backward(
            self._gradient.data_ptr(), *self._rows(active), units.data_ptr(), terms.data_ptr()
        )
        return bias.clone()

    def step(self, rate: float, decay: float, blend: float) -> None:
        steps = self.state["step"].add_(1).item()
        spread = math.sqrt(1 - BETAS[1] ** steps)
        corrected = rate * spread / (1 - BETAS[0] ** steps)
        step = AdamStep(corrected, 1 - rate * decay, EPSILON * spread, *BETAS, blend, FACTOR_RATE)
        self._kernels.pz_adam(self._table, step)
        self.expand()

    def squares(self) -> Tensor:
        """The recent mean of each gradient's square."""
        return self.state["exp_avg_sq"] / (1 - BETAS[1] ** self.state["step"].item())

    def _rows(self, active: Tensor) -> tuple[int, ...]:
        if active.dtype != torch.int32 or not active.is_contiguous():
            raise ValueError("the kernels read rows of 32-bit indices")
        return active.data_ptr(), *active.shape, len(self._layer)
