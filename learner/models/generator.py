"""The generator of pattern rows in floating point. pocketzero/generator.hpp is its integer twin."""

import torch
from torch import Tensor
from torch.nn import functional

from pocketzero.engine.nets.layers import LARGEST_WEIGHT, WEIGHT_SCALE
from pocketzero.engine.nets.patterns import UNITS, Patterns
from pocketzero.engine.nets.sharing import Sharing
from pocketzero.learner.models.model import row_sums

OUTPUT_SHARE = 0.25  # What a unit's stored row counts for. There are many, so each must move less.
TOP_UNIT = LARGEST_WEIGHT / WEIGHT_SCALE


class Generator:
    """Turn the first block of a stored layer into the first block of every input's row.

    All states share the hidden units across the tables, so the rows come state by state, and not in
    the inputs' order. `sources` says which row each input reads in each block.
    """

    def __init__(self, patterns: Patterns, sharing: Sharing, device: str) -> None:
        self._patterns = patterns
        self._state_parts = torch.tensor(patterns.state_parts, device=device)
        self._part_states = [torch.tensor(part, device=device) for part in patterns.part_states]
        sources = torch.tensor(patterns.sources(sharing.images))
        size = sources.shape[1]
        by_state = sources % patterns.states * patterns.tables + sources // patterns.states
        sources = torch.where(sources < patterns.inputs, by_state, sources)
        # The padding index stays what it is.
        self.sources = functional.pad(sources, (0, 1), value=size).T.contiguous().to(device)

    def forward(self, stored: Tensor, weight: Tensor, rows: Tensor) -> Tensor:
        """Fill `rows`, and return each state's hidden units. `weight` is the generator's own."""
        patterns = self._patterns
        parts, outputs, others = self._split(stored)
        hidden = row_sums(weight, self._state_parts).clamp_(0, TOP_UNIT)
        generated = rows[: patterns.inputs].view(patterns.states, -1)
        linear = row_sums(parts, self._state_parts)
        torch.addmm(linear, hidden, outputs, alpha=OUTPUT_SHARE, out=generated)
        rows[patterns.inputs :] = others
        return hidden

    def backward(self, stored: Tensor, hidden: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
        """Return the gradients of `stored` and of the generator's weight, given the rows'."""
        patterns = self._patterns
        outputs = self._split(stored)[1]
        generated = gradient[: patterns.inputs].view(patterns.states, -1)
        of_hidden = generated @ (OUTPUT_SHARE * outputs.T)
        of_hidden = torch.ops.aten.hardtanh_backward(of_hidden, hidden, 0, TOP_UNIT)
        of_outputs = OUTPUT_SHARE * (hidden.T @ generated)
        by_table = [
            part.view(len(part), patterns.tables, -1).transpose(0, 1).flatten(0, 1)
            for part in (self._sum_by_part(generated), of_outputs)
        ]
        return torch.cat([*by_table, gradient[patterns.inputs :]]), self._sum_by_part(of_hidden)

    def _split(self, stored: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the parts' rows and the units', with all tables side by side, and the others."""
        patterns = self._patterns
        parts, outputs, others = stored.tensor_split([patterns.part_rows, patterns.stored_rows])
        parts = parts.view(patterns.tables, patterns.parts, -1).transpose(0, 1).flatten(1)
        outputs = outputs.view(patterns.tables, UNITS, -1).transpose(0, 1).flatten(1)
        return parts, outputs, others

    def _sum_by_part(self, by_state: Tensor) -> Tensor:
        states, starts = self._part_states
        return functional.embedding_bag(states, by_state, starts, mode="sum")
