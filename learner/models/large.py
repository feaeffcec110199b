"""A value net that only torch runs: far wider and deeper than a bot's, on the same inputs."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from pocketzero.engine.nets.inputs import Inputs

ALIGNMENT = 64  # A GPU multiplies matrices fastest when their sides are multiples of this.
START_SCALE = 0.3  # Small first weights keep each block near the identity, and the values near 0.


class LargeNet(nn.Module):
    """The sum of the active inputs' rows, then `depth` residual blocks with gated units."""

    def __init__(self, inputs: Inputs, width: int, depth: int) -> None:
        super().__init__()
        self.width, self.depth = width, depth
        self._padding = inputs.size  # The rows after this one stand for the heads.
        rows = ALIGNMENT * math.ceil((inputs.size + 1 + inputs.heads) / ALIGNMENT)
        self.table = nn.Parameter(torch.randn(rows, width) * START_SCALE / inputs.max_active**0.5)
        self.up = nn.Parameter(torch.randn(depth, width, 2 * width) / width**0.5)
        self.down = nn.Parameter(torch.randn(depth, width, width) * START_SCALE / width**0.5)
        self.output = nn.Parameter(torch.randn(width) * START_SCALE / width**0.5)

    def forward(self, active: Tensor, heads: Tensor) -> Tensor:
        """Return each position's value for its mover. A GPU works in 16 bits."""
        dtype = torch.float32 if active.is_cpu else torch.bfloat16
        units = self._counts(active, heads, dtype) @ self.table.to(dtype)
        for up, down in zip(self.up.to(dtype), self.down.to(dtype), strict=True):
            gates, signals = (_normalised(units) @ up).chunk(2, 1)
            units = torch.addmm(units, functional.silu(gates) * signals, down)
        return (_normalised(units).float() @ self.output).tanh()

    def _counts(self, active: Tensor, heads: Tensor, dtype: torch.dtype) -> Tensor:
        """Return how often each position has each row. At this width a product beats a lookup."""
        rows = torch.cat([active, self._padding + 1 + heads[:, None]], 1)
        counts = torch.zeros(len(rows), len(self.table), dtype=dtype, device=rows.device)
        return counts.scatter_add_(1, rows, (rows != self._padding).to(dtype))


def _normalised(units: Tensor) -> Tensor:
    return functional.rms_norm(units, units.shape[1:], eps=1e-5)
