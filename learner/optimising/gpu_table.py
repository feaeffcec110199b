"""The input weights on a GPU, through gpu_kernels.py. No method waits for the GPU."""

import math

import torch
from torch import Tensor
from triton import next_power_of_2

from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.models.model import TOP
from pocketzero.learner.optimising import gpu_kernels
from pocketzero.learner.optimising.table import BETAS, EPSILON, FACTOR_RATE, Table, require_layout

TILE = 1024  # The numbers that one program of a kernel holds at a time.
WIDEST_TILE = 128  # In the passes over a position's rows, a wider layer is split among programs.
PASS_WARPS = 2


class GpuTable(Table):
    def __init__(self, weights: Tensor, average: Tensor, sharing: Sharing, bound: float) -> None:
        super().__init__(weights, average, sharing, bound)
        columns = weights.shape[1]
        self._stored_gradient = torch.zeros_like(average)
        self._tile_rows = max(1, TILE // next_power_of_2(columns))
        self._stored = {
            "INPUTS": self._size,
            "COLUMNS": columns,
            "TILE_ROWS": self._tile_rows,
            "TILE_COLUMNS": next_power_of_2(columns),
        }
        self._shared = {
            "images": self._images,
            "factors": self._factors,
            "BLOCKS": sharing.blocks,
            "FACTOR_SLOTS": sharing.factors.shape[1],
        }
        self.expand()

    def expand(self) -> None:
        gpu_kernels.expand[self._row_grid(self._size)](
            self._weights, self._layer, BOUND=self._bound, **self._stored, **self._shared
        )

    def forward(self, active: Tensor, bias: Tensor) -> Tensor:
        units = self._average.new_empty(len(active), self._width)
        grid, sizes = self._pass_over(active)
        gpu_kernels.forward[grid](self._layer, active, bias, units, **sizes)
        return units

    def value_loss(
        self, units: Tensor, heads: Tensor, targets: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        heads, targets = require_layout(heads, torch.int64), require_layout(targets, torch.float32)
        sizes = [weight.numel(), bias.numel(), 1]  # They share one array, to be zeroed at once.
        of_weight, of_bias, loss = torch.split(units.new_zeros(sum(sizes)), sizes)
        weight.grad, bias.grad = of_weight.view(weight.shape), of_bias.view(bias.shape)
        units.grad = torch.empty_like(units)
        tile_units = next_power_of_2(self._width)
        tile_positions = max(1, TILE // tile_units)
        gpu_kernels.value_loss[math.ceil(len(units) / tile_positions),](
            *(units, heads, targets, weight, bias),
            *(units.grad, of_weight, of_bias, loss),
            count=len(units),
            WIDTH=self._width,
            HEADS=len(bias),
            TILE_POSITIONS=tile_positions,
            TILE_UNITS=tile_units,
        )
        return loss[0]

    def step(self, rate: Tensor, decay: float, blend: Tensor) -> None:
        rows = len(self._weights)
        gpu_kernels.gather[self._row_grid(self._size)](
            self._gradient, self._stored_gradient, **self._stored, **self._shared
        )
        gpu_kernels.adam[self._row_grid(rows)](
            gradients=self._stored_gradient,
            weights=self._weights,
            means=self.state["exp_avg"],
            squares=self.state["exp_avg_sq"],
            averages=self._average,
            penalties=self.penalties,
            grids=self.steps,
            steps=self.state["step"].add_(1),
            rates=rate,
            blends=blend,
            DECAY=decay,
            BOUND=self._bound,
            BETA1=BETAS[0],
            BETA2=BETAS[1],
            EPSILON=EPSILON,
            FACTOR_RATE=FACTOR_RATE,
            ROWS=rows,
            **self._stored,
        )
        self.expand()

    def _accumulate(self, active: Tensor, units: Tensor, slopes: Tensor) -> None:
        grid, sizes = self._pass_over(active)
        gpu_kernels.backward[grid](self._gradient, active, units, slopes, **sizes)

    def _row_grid(self, rows: int) -> tuple[int]:
        return (math.ceil(rows / self._tile_rows),)

    def _pass_over(self, active: Tensor) -> tuple[tuple[int, int], dict[str, float]]:
        """Return the grid and the sizes for a kernel that visits each position's rows."""
        positions, slots = require_layout(active, torch.int32).shape
        tile_units = min(WIDEST_TILE, next_power_of_2(self._width))
        return (positions, math.ceil(self._width / tile_units)), {
            "INPUTS": self._size,
            "WIDTH": self._width,
            "SLOTS": slots,
            "TOP": TOP,
            "TILE_SLOTS": min(TILE // tile_units, next_power_of_2(slots)),
            "TILE_UNITS": tile_units,
            "num_warps": PASS_WARPS,
        }
