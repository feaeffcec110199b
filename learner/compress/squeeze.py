"""Bring a net that is in training within a size, at the least cost in loss.

One price, in loss for a bit, sets everything. A row whose weights matter little, as a rare input's
do, gets a coarse step, and each weight is pulled towards 0 by what its bits cost. Rows are then
rounded and frozen in stages, the coarsest first, so that the others learn to make up for them.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from pocketzero.engine.nets.bisection import lowest_fitting
from pocketzero.engine.nets.layers import WEIGHT_SCALE, Layers
from pocketzero.learner.optimising.trainer import TABLE, Trainer

Fits = Callable[[Layers], bool]

# Rounding to a step s adds curvature * s^2 / 24 to the loss, and a bit is worth 2 ln 2 of that.
PRICE_PER_CURVATURE = 2 * math.log(2) / 24
# The bits charged as a weight grows by a factor of e. It takes about 1.
PENALTY = 1.5
DEAD_ZONE = 0.1  # Rounding leans by this share of a step towards 0, where bits are cheaper.
# The rounding steps that a row can have, in the engine's integers. An infinite one drops the row.
STEPS = torch.tensor([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, math.inf])
# The range of a bit's price, as base-2 logarithms: from changing nothing to dropping every row.
PRICES = (-60.0, 10.0)
# A factor's mean includes this many fine rows of zeros, so it takes little from a few coarse rows.
SHRINK = 2.0
# Factors also blur rows of zeros, so they are kept only if they lower the log price by this much.
FACTORS_GAIN = 0.3
# This share of the rows in use stays unfrozen until the end, to take up any change in size.
SPARE = 0.05


class Squeeze:
    """Round and freeze a trainer's input rows in stages, until `fits` accepts the net."""

    def __init__(self, trainer: Trainer, fits: Fits, batch: int) -> None:
        self._trainer = trainer
        self._table = trainer.table
        self._fits = fits
        self._batch = batch
        self._curvature = torch.zeros_like(trainer.table.steps)
        self._factors = torch.tensor(trainer.sharing.factors, device=trainer.device).long()
        self._grids = STEPS.to(trainer.device)
        self._price: float | None = None

    def stage(self, loss: float, frozen: float) -> None:
        """Set the price at which the net now fits, and freeze the share `frozen` of its rows."""
        table, trainer = self._table, self._trainer
        size = trainer.sharing.size
        self._measure(loss)
        if (table.penalties[size:] >= 0).any():
            self._settle_factors()
        self._price = price = self._lowest_price(tolerance=0.1)
        steps = self._steps(price)
        table.steps.copy_(steps / WEIGHT_SCALE)
        table.penalties.copy_(torch.where(table.penalties < 0, -1, PENALTY * 2**price))
        if frozen:  # The factors go first, since the inputs' own rows can take all that they lose.
            self._move_into_factors((self._rounded(price) - trainer.average[TABLE])[size:])
            used = self._curvature[:size][steps[:size].isfinite()]
            threshold = used.quantile(frozen * (1 - SPARE)) if len(used) else math.inf
            rows = self._curvature <= threshold
            rows[size:] = True
            rounded = self._rounded(price)[rows]
            trainer.weights[TABLE].detach()[rows] = trainer.average[TABLE][rows] = rounded
            table.penalties[rows] = -1
        table.expand()

    def finish(self, loss: float) -> Layers:
        """Return the net with all rows rounded. It fails to fit only if no price makes it fit."""
        self._measure(loss)
        return self._trainer.layers(self._rounded(self._lowest_price(tolerance=0.01)))

    def _settle_factors(self) -> None:
        """Give the factors what their inputs have in common, or drop them if that is cheaper."""
        trainer = self._trainer
        size = trainer.sharing.size
        first = self._price is None
        if self._price is None:
            self._price = self._lowest_price(tolerance=0.5)
        self._move_into_factors(self._common_parts(self._price))
        if first:
            price = self._lowest_price(tolerance=0.1)
            shared = trainer.average[TABLE][size:].clone()
            self._move_into_factors(-shared)
            if self._lowest_price(tolerance=0.1) > price + FACTORS_GAIN:
                self._move_into_factors(shared)
            else:
                trainer.weights[TABLE].detach()[size:] = 0
                self._table.penalties[size:] = -1

    def _common_parts(self, price: float) -> Tensor:
        """Return what each factor's inputs have in common in their rows. Finer rows count more."""
        sharing = self._trainer.sharing
        own = self._trainer.average[TABLE][: sharing.size].clone()
        shares = 1 / self._steps(price)[: sharing.size, None]
        parts = own.new_zeros(1 + sharing.factor_count, own.shape[1])
        for slot in self._factors.T:
            total = own.new_zeros(len(parts), 1).index_add_(0, slot, shares)
            means = torch.zeros_like(parts).index_add_(0, slot, own * shares) / (total + SHRINK)
            means[0] = 0
            own -= means[slot]
            parts += means
        return parts[1:]

    def _move_into_factors(self, change: Tensor) -> None:
        """Add `change` to the factors and take it from the inputs' rows. The net stays the same."""
        common = torch.from_numpy(self._trainer.sharing.common(change.cpu().numpy())).to(change)
        for weights in (self._trainer.weights[TABLE].detach(), self._trainer.average[TABLE]):
            weights += torch.cat([-common, change])

    def _measure(self, loss: float) -> None:
        """Estimate the loss's curvature for each row that is not frozen.

        The mean squared gradient of a batch is 2 * loss * curvature / batch.
        """
        sharing = self._trainer.sharing
        measured = self._table.squares().mean(1)
        measured *= self._batch / (2 * max(loss, 1e-9))
        # A factor need be no finer than its inputs are, because their rows make up for it.
        members = measured[: sharing.size].repeat_interleave(sharing.factors.shape[1])
        means = measured.new_zeros(1 + sharing.factor_count)
        means.scatter_reduce_(0, self._factors.flatten(), members, "mean")
        measured[sharing.size :] = means[1:]
        self._curvature = torch.where(self._table.penalties < 0, self._curvature, measured)

    def _steps(self, price: float) -> Tensor:
        """Return each row's rounding step, in the engine's integers. Infinity drops the row."""
        ideal = WEIGHT_SCALE * (2**price / (PRICE_PER_CURVATURE * self._curvature)).sqrt()
        edges = (self._grids[:-1] * self._grids[1:].clamp(max=256)).sqrt()
        return self._grids[torch.bucketize(ideal, edges)]

    def _rounded(self, price: float) -> Tensor:
        """Return the stored input weights rounded at this price. Frozen rows stay as they are."""
        weights = self._trainer.average[TABLE]
        steps = self._steps(price)[:, None] / WEIGHT_SCALE
        lean = DEAD_ZONE * (steps > 1 / WEIGHT_SCALE)
        rounded = ((weights.abs() / steps - lean).round() * steps).nan_to_num() * weights.sign()
        return torch.where(self._table.penalties[:, None] < 0, weights, rounded)

    def _lowest_price(self, tolerance: float) -> float:
        """Return the lowest log price at which the net fits, by bisection to within `tolerance`."""

        def fits(price: float) -> bool:
            return self._fits(self._trainer.layers(self._rounded(price)))

        low, high = PRICES
        if self._price is not None:  # The price has probably moved little, so bracket it first.
            near = self._price
            reach = 2 * tolerance
            while low < near < high:
                if fits(near):
                    high = near
                    near -= reach
                else:
                    low = near
                    near += reach
                reach *= 4
        return lowest_fitting(fits, low, high, tolerance)
