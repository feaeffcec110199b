"""The input weights on a CPU. They are nearly all of a net, so they bypass autograd."""

import math

import torch
from torch import Tensor

from pocketzero.engine.layers import WEIGHT_SCALE
from pocketzero.engine.rows import AdamStep, load_kernels

BETAS, EPSILON = (0.9, 0.995), 1e-8


class NativeTable:
    """It changes `weights` and `average` in place. `state` is as torch's AdamW would keep it."""

    def __init__(self, weights: Tensor, average: Tensor) -> None:
        self._weights, self._average = weights.detach(), average
        self._kernels = load_kernels(weights.shape[1])
        self._gradient = torch.zeros(len(weights) + 1, weights.shape[1])
        self.state = {part: torch.zeros(weights.shape) for part in ("exp_avg", "exp_avg_sq")}
        self.state["step"] = torch.zeros(())
        self.round(1)

    def round(self, grid: int) -> None:
        """Sums take the weights as multiples of `grid`. Call it again after changing them."""
        self._grid = grid
        self._rounded = ((self._weights * (WEIGHT_SCALE / grid)).round() * grid).to(torch.int16)

    def forward(self, active: Tensor, bias: Tensor) -> Tensor:
        """The first layer's activations, where autograd begins."""
        units = torch.empty(len(active), len(bias))
        self._kernels.pz_forward(
            self._rounded.data_ptr(), *self._rows(active), bias.data_ptr(), units.data_ptr()
        )
        return units.requires_grad_()

    def backward(self, active: Tensor, units: Tensor) -> Tensor:
        """Takes up the gradient of `units`, and returns that of the bias."""
        assert units.grad is not None
        terms, bias = units.grad.contiguous(), self._gradient[-1].zero_()
        self._kernels.pz_backward(
            self._gradient.data_ptr(), *self._rows(active), units.data_ptr(), terms.data_ptr()
        )
        return bias.clone()

    def step(self, rate: float, decay: float, bound: float, blend: float) -> None:
        state = self.state
        steps = state["step"].add_(1).item()
        spread = math.sqrt(1 - BETAS[1] ** steps)
        corrected = rate * spread / (1 - BETAS[0] ** steps)
        step = AdamStep(
            corrected, 1 - rate * decay, EPSILON * spread, *BETAS, bound, blend, self._grid
        )
        tensors = self._weights, self._gradient, state["exp_avg"], state["exp_avg_sq"]
        addresses = (tensor.data_ptr() for tensor in (*tensors, self._average, self._rounded))
        self._kernels.pz_adam(step, self._weights.numel(), *addresses)

    def _rows(self, active: Tensor) -> tuple[int, ...]:
        if active.dtype != torch.int32 or not active.is_contiguous():
            raise ValueError("the kernels read rows of 32-bit indices")
        return active.data_ptr(), *active.shape, len(self._weights)
