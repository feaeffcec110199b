"""The input weights on a CPU, through bindings/rows.cpp."""

import copy
import math
from ctypes import c_void_p

import torch
from torch import Tensor

from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.optimising.cpu_kernels import AdamStep, CTable, load_kernels
from pocketzero.learner.optimising.table import BETAS, EPSILON, FACTOR_RATE, Table, require_layout


class CpuTable(Table):
    def __init__(self, weights: Tensor, average: Tensor, sharing: Sharing, bound: float) -> None:
        super().__init__(weights, average, sharing, bound)
        rows, columns = weights.shape
        self._kernels = load_kernels(self._width, columns)
        self._factor_gradient = torch.zeros(rows - self._size, columns)
        arrays = (  # In the order of CTable's pointers.
            self._images,
            self._factors,
            self._weights,
            self.state["exp_avg"],
            self.state["exp_avg_sq"],
            self._average,
            self.penalties,
            self.steps,
            self._gradient,
            self._factor_gradient,
            self._layer,
        )
        addresses = map(Tensor.data_ptr, arrays)
        self._table = CTable(self._size, rows, self._factors.shape[1], *addresses, bound)
        self._gradients = [self._gradient]  # And its helpers'.
        self.expand()

    def helpers(self, count: int) -> list["CpuTable"]:
        """Return tables that read this one's layer, and accumulate gradients of their own."""
        helpers = [copy.copy(self) for _ in range(count)]
        for helper in helpers:
            helper._gradient = torch.zeros_like(self._gradient)
        self._gradients = [table._gradient for table in (self, *helpers)]
        return helpers

    def average_gradients(self, part: int) -> None:
        """Leave this table with the mean of its gradient and its helpers', and them with zeros.

        The rows are divided into a part for each of these tables, and a call does one part.
        """
        count = len(self._gradients)
        addresses = (c_void_p * count)(*map(Tensor.data_ptr, self._gradients))
        first, end = (self._size * index // count for index in (part, part + 1))
        self._kernels.pz_average(addresses, count, first, end)

    def expand(self) -> None:
        self._kernels.pz_expand(self._table)

    def forward(self, active: Tensor, bias: Tensor) -> Tensor:
        units = torch.empty(len(active), self._width)
        self._kernels.pz_forward(
            self._layer.data_ptr(), *self._rows(active), bias.data_ptr(), units.data_ptr()
        )
        return units

    def value_loss(
        self, units: Tensor, heads: Tensor, targets: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        heads, targets = require_layout(heads, torch.int64), require_layout(targets, torch.float32)
        units.grad = torch.empty_like(units)
        weight.grad, bias.grad = torch.zeros_like(weight), torch.zeros_like(bias)
        tensors = units, heads, targets, weight, bias, weight.grad, bias.grad, units.grad
        return torch.tensor(self._kernels.pz_value_loss(len(units), *map(Tensor.data_ptr, tensors)))

    def step(self, rate: Tensor, decay: float, blend: Tensor) -> None:
        steps = self.state["step"].add_(1).item()
        spread = math.sqrt(1 - BETAS[1] ** steps)
        step = AdamStep(
            rate=rate.item() * spread / (1 - BETAS[0] ** steps),
            keep=1 - rate.item() * decay,
            epsilon=EPSILON * spread,
            beta1=BETAS[0],
            beta2=BETAS[1],
            blend=blend.item(),
            factor_rate=FACTOR_RATE,
        )
        self._kernels.pz_adam(self._table, step)
        self.expand()

    def _accumulate(self, active: Tensor, units: Tensor, slopes: Tensor) -> None:
        self._kernels.pz_backward(
            self._gradient.data_ptr(), *self._rows(active), units.data_ptr(), slopes.data_ptr()
        )

    def _rows(self, active: Tensor) -> tuple[int, ...]:
        """Return the kernels' arguments for `active`: its address, shape and padding index."""
        return require_layout(active, torch.int32).data_ptr(), *active.shape, self._size
