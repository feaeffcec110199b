"""The input weights. They are nearly all of a net, so they bypass autograd."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from pocketzero.engine.nets.sharing import Sharing

BETAS = (0.9, 0.995)
EPSILON = 1e-8
# The factors' share of the learning rate. A position moves a factor through many inputs at once.
FACTOR_RATE = 0.2


class Table(ABC):
    """The first layer's forward pass, backward pass and AdamW, in one device's own kernels.

    It changes `weights` and `average` in place. `state` is as torch's AdamW would keep it. For each
    row, `penalties` holds its pull towards 0 (negative once the row is frozen), and `steps` holds
    the step to which it will be rounded.
    """

    def __init__(self, weights: Tensor, average: Tensor, sharing: Sharing, bound: float) -> None:
        rows, columns = weights.shape
        self._size, self._width = sharing.size, columns * sharing.blocks
        self._weights, self._average, self._bound = weights.detach(), average, bound
        zeros = average.new_zeros
        self.state = fresh_moments(average)
        self.penalties = zeros(rows)
        self.steps = average.new_ones(rows)
        self._images = torch.tensor(sharing.images, device=average.device).contiguous()
        self._factors = torch.tensor(sharing.factors, device=average.device).contiguous()
        self._gradient = zeros(self._size + 1, self._width)  # The last row is the bias's.
        self._layer = zeros(self._size, self._width, dtype=torch.int16)

    @property
    def layer(self) -> Tensor:
        """Return the whole layer, in the engine's integers."""
        return self._layer

    @property
    def gradient(self) -> Tensor:
        """Return the whole layer's gradient, which the next step takes and zeroes."""
        return self._gradient[:-1]

    @abstractmethod
    def expand(self) -> None:
        """Rebuild the whole integer layer from the stored weights. Call it after changing them."""

    @abstractmethod
    def forward(self, active: Tensor, bias: Tensor) -> Tensor:
        """Return the first layer's activations."""

    @abstractmethod
    def value_loss(
        self, units: Tensor, heads: Tensor, targets: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        """Return the mean squared error of a value net with one hidden layer.

        Set the gradients of `units`, `weight` and `bias` as autograd would.
        """

    def backward(self, active: Tensor, units: Tensor) -> Tensor:
        """Accumulate the table's gradient from `units.grad`, and return the bias's gradient."""
        assert units.grad is not None
        bias = self._gradient[-1].zero_()
        self._accumulate(active, units, units.grad.contiguous())
        return bias.clone()

    @abstractmethod
    def step(self, rate: Tensor, decay: float, blend: Tensor) -> None:
        """Take one AdamW step, and move the running average `blend` of the way to the weights."""

    def squares(self) -> Tensor:
        """Return the bias-corrected running mean of each gradient's square."""
        return self.state["exp_avg_sq"] / (1 - BETAS[1] ** self.state["step"].item())

    @abstractmethod
    def _accumulate(self, active: Tensor, units: Tensor, slopes: Tensor) -> None:
        """Add to the gradient of each active row, and to the bias's."""


def fresh_moments(weights: Tensor) -> dict[str, Tensor]:
    """Return AdamW's state for these weights before its first step, by torch's names."""
    zeros = weights.new_zeros
    return {"exp_avg": zeros(weights.shape), "exp_avg_sq": zeros(weights.shape), "step": zeros(())}


def require_layout(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """Return the tensor. Raise ValueError unless a kernel can read it as an array of `dtype`."""
    if tensor.dtype != dtype or not tensor.is_contiguous():
        raise ValueError(f"the kernel reads a contiguous tensor of {dtype}")
    return tensor
