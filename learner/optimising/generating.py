"""The trainer of a net whose pattern rows come from a generator."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import GENERATOR, GENERATOR_TABLES, WEIGHT_SCALE, Layers
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.models.generator import Generator
from pocketzero.learner.models.model import Weights
from pocketzero.learner.optimising.table import Table
from pocketzero.learner.optimising.trainer import TABLE, Trainer, table_kind


def value_trainer(
    inputs: Inputs,
    hidden: Sequence[int],
    weights: Weights,
    device: str,
    decay: float,
    sharing: Sharing,
) -> Trainer:
    """Return the trainer that a value net on this input set needs."""
    kind = GeneratingTrainer if inputs.patterns else Trainer
    return kind(inputs, hidden, weights, device, decay, sharing=sharing)


class GeneratingTrainer(Trainer):
    """Each step generates all rows, learns through them, and passes their gradient back.

    The whole first layer would outgrow the CPU's cache. So only its first block is ever made, and
    each other block looks its inputs' images up in that.
    """

    def __init__(
        self,
        inputs: Inputs,
        hidden: Sequence[int],
        weights: Weights,
        device: str,
        decay: float,
        sharing: Sharing,
    ) -> None:
        super().__init__(inputs, hidden, weights, device, decay, sharing=sharing)
        assert inputs.patterns
        self._tables = inputs.patterns.tables
        self._columns = hidden[0] // sharing.blocks
        self._generator = Generator(inputs.patterns, sharing, device)
        self._make_rows()

    def _make_rows(self) -> None:
        """Make the generated rows, and a table that only reads them and gathers their gradient."""
        self._rows = self.average[TABLE].new_zeros(self.inputs.size, self._columns)
        unshared = Sharing.none(self.inputs.size)
        kind = table_kind(self.device)
        self._reader = kind(self._rows, self._rows, unshared, self._bounds[TABLE])

    def helper(self, table: Table) -> Self:
        helper = super().helper(table)
        helper._make_rows()
        return helper

    def _first_units(self, active: Tensor) -> Tensor:
        self._stored = self.table.layer[:, : self._columns] / WEIGHT_SCALE
        weight = _rounded(self.weights[GENERATOR].detach())
        self._hidden = self._generator.forward(self._stored, weight, self._rows)
        self._reader.expand()
        sources = self._generator.sources.index_select(0, active.flatten())
        seen_by_block = sources.T.contiguous().view(-1, *active.shape)
        biases = self.weights["input_bias"].split(self._columns)
        self._blocks = [
            (seen, self._reader.forward(seen, bias))
            for seen, bias in zip(seen_by_block, biases, strict=True)
        ]
        return torch.cat([units for _, units in self._blocks], 1)

    def _pass_back(self, active: Tensor, units: Tensor) -> Tensor:
        assert units.grad is not None
        of_biases = []
        for (seen, own), slopes in zip(
            self._blocks, units.grad.split(self._columns, 1), strict=True
        ):
            own.grad = slopes
            of_biases.append(self._reader.backward(seen, own))
        of_rows = self._reader.gradient
        of_stored, of_weight = self._generator.backward(self._stored, self._hidden, of_rows)
        of_rows.zero_()
        self.table.gradient[:, : self._columns].add_(of_stored)
        self.weights[GENERATOR].grad = of_weight
        return torch.cat(of_biases)

    def reading(self, active: Tensor) -> tuple[Weights, Tensor]:
        stored = self._integers(self._expansion.columns(self.average[TABLE])) / WEIGHT_SCALE
        rows = stored.new_zeros(self.inputs.size + 1, self._columns)  # The last is the padding.
        self._generator.forward(stored, _rounded(self.average[GENERATOR]), rows[:-1])
        used, places = active.unique(return_inverse=True)
        layer = rows[self._generator.sources[used]].flatten(1)
        return self.average | {TABLE: self._integers(layer) / WEIGHT_SCALE}, places

    def layers(self, table: Tensor | None = None) -> Layers:
        return {**super().layers(table), GENERATOR_TABLES: np.array([self._tables], np.int16)}


def _rounded(weights: Tensor) -> Tensor:
    return (weights * WEIGHT_SCALE).round() / WEIGHT_SCALE
