"""The input weights on a CPU. They are nearly all of a net, so they bypass autograd."""

import math

import torch
from torch import Tensor

from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.optimising.kernels import AdamStep, Table, load_kernels

BETAS = (0.9, 0.995)
EPSILON = 1e-8
# The factors' share of the learning rate. A position moves a factor through many inputs at once.
FACTOR_RATE = 0.2


class NativeTable:
    """The first layer's forward pass, backward pass and AdamW, through bindings/rows.cpp.

    It changes `weights` and `average` in place. `state` is as torch's AdamW would keep it. For each
    row, `penalties` holds its pull towards 0 (negative once the row is frozen), and `steps` holds
    the step to which it will be rounded.
    """

    def __init__(self, weights: Tensor, average: Tensor, sharing: Sharing, bound: float) -> None:
        rows, columns = weights.shape
        size = sharing.size
        width = columns * sharing.blocks
        self._kernels = load_kernels(width, columns)
        self.state = {part: torch.zeros(weights.shape) for part in ("exp_avg", "exp_avg_sq")}
        self.penalties = torch.zeros(rows)
        self.steps = torch.ones(rows)
        self._gradient = torch.zeros(size + 1, width)
        self._layer = torch.zeros(size, width, dtype=torch.int16)
        # In the order of Table's pointers. Holding the tensors keeps their addresses valid.
        self._held = (
            torch.tensor(sharing.images).contiguous(),
            torch.tensor(sharing.factors).contiguous(),
            weights.detach(),
            self.state["exp_avg"],
            self.state["exp_avg_sq"],
            average,
            self.penalties,
            self.steps,
            self._gradient,
            torch.zeros(rows - size, columns),  # The factors' gradients.
            self._layer,
        )
        addresses = (tensor.data_ptr() for tensor in self._held)
        self._table = Table(size, rows, sharing.factors.shape[1], *addresses, bound)
        self.state["step"] = torch.zeros(())
        self.expand()

    def expand(self) -> None:
        """Rebuild the whole integer layer from the stored weights. Call it after changing them."""
        self._kernels.pz_expand(self._table)

    def forward(self, active: Tensor, bias: Tensor) -> Tensor:
        """Return the first layer's activations."""
        units = torch.empty(len(active), len(bias))
        self._kernels.pz_forward(
            self._layer.data_ptr(), *self._rows(active), bias.data_ptr(), units.data_ptr()
        )
        return units

    def value_loss(
        self, units: Tensor, heads: Tensor, targets: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        """Return the mean squared error of a value net with one hidden layer.

        Set the gradients of `units`, `weight` and `bias` as autograd would.
        """
        if (heads.dtype, targets.dtype) != (torch.int64, torch.float32):
            raise ValueError("the kernels read 64-bit heads and 32-bit targets")
        units.grad = torch.empty_like(units)
        weight.grad, bias.grad = torch.zeros_like(weight), torch.zeros_like(bias)
        tensors = units, heads, targets, weight, bias, weight.grad, bias.grad, units.grad
        return torch.tensor(self._kernels.pz_value_loss(len(units), *map(Tensor.data_ptr, tensors)))

    def backward(self, active: Tensor, units: Tensor) -> Tensor:
        """Accumulate the table's gradient from `units.grad`, and return the bias's gradient."""
        assert units.grad is not None
        terms = units.grad.contiguous()
        bias = self._gradient[-1].zero_()
        self._kernels.pz_backward(
            self._gradient.data_ptr(), *self._rows(active), units.data_ptr(), terms.data_ptr()
        )
        return bias.clone()

    def step(self, rate: float, decay: float, blend: float) -> None:
        """Take one AdamW step, and move the running average `blend` of the way to the weights."""
        steps = self.state["step"].add_(1).item()
        spread = math.sqrt(1 - BETAS[1] ** steps)
        corrected = rate * spread / (1 - BETAS[0] ** steps)
        step = AdamStep(
            rate=corrected,
            keep=1 - rate * decay,
            epsilon=EPSILON * spread,
            beta1=BETAS[0],
            beta2=BETAS[1],
            blend=blend,
            factor_rate=FACTOR_RATE,
        )
        self._kernels.pz_adam(self._table, step)
        self.expand()

    def squares(self) -> Tensor:
        """Return the bias-corrected running mean of each gradient's square."""
        return self.state["exp_avg_sq"] / (1 - BETAS[1] ** self.state["step"].item())

    def _rows(self, active: Tensor) -> tuple[int, ...]:
        """Return the kernels' arguments for `active`: its address, shape and padding index."""
        if active.dtype != torch.int32 or not active.is_contiguous():
            raise ValueError("the kernels read rows of 32-bit indices")
        return active.data_ptr(), *active.shape, len(self._layer)
