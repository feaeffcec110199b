"""Make a net fit a limit by rounding its first layer harder. It needs no games and no training.

Each row gets the step that costs least, where its squared error counts as often as its input occurs
in the net's own play, and each bit has one price. The lowest price that fits is taken.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.nets.bisection import lowest_fitting
from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.nets.layers import (
    LATER,
    VALUE_SCALE,
    Layers,
    first_layer,
    is_sparse,
    sharing_of,
    stored_rows,
)
from pocketzero.engine.nets.network import Network
from pocketzero.engine.nets.sharing import factors_of
from pocketzero.engine.nets.sparse import SparseLayer
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import States, replay
from pocketzero.export.packing import packed_length
from pocketzero.export.size import book_length, can_list_sharing, code_length, utf16_length
from pocketzero.export.source import bot_source

SLIGHT_ERROR = 0.02  # The mean change in value beyond which a net is better distilled again.
# The multiples of its present step to which a row can be rounded. The last drops the row.
MULTIPLES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 2**16)
DEAD_ZONE = 0.1  # Rounding leans by this share of a step towards 0, where bits are cheaper.
# The range of a bit's price, as base-2 logarithms: from changing nothing to dropping every row.
PRICES = (-10.0, 40.0)
PRICE_TOLERANCE = 0.02
UNSEEN = 0.5  # Added to each count, so that an input that the sample lacks still matters.
BITS_TO_NAME_A_ROW = 8  # What a sparse layer spends on listing a row that it keeps.
SAMPLE_STYLE = SelfPlayStyle(
    evals=100, opening_plies=8, temperature=0.05, side_games=0.05, side_plies=8
)
SAMPLE_ROOTS = (2000, 40_000)  # The fewest and most searches sampled. Large input sets need more.
VISITED_PER_ROOT = 16


@dataclass(frozen=True)
class Rounded:
    player: SearchPlayer
    error: float  # The mean change in a position's value, which lies between -1 and 1.


def fitted(player: SearchPlayer, limit: int, most_error: float = SLIGHT_ERROR) -> Rounded | None:
    """Return the player itself if its bot fits, or else a copy within that error, or else None."""
    if utf16_length(bot_source(player)) <= limit:
        return Rounded(player, 0)
    rounded = rounded_to_fit(player, limit)
    return rounded if rounded and rounded.error <= most_error else None


def rounded_to_fit(player: SearchPlayer, limit: int) -> Rounded | None:
    """Return a copy of the player whose bot fits the limit, or None if no rounding gets there."""
    game = player.game
    encoder = player.net.encoder.name
    layers = player.net.layers
    inputs = player.network.inputs
    can_list = can_list_sharing(game, encoder, player.hidden, sharing_of(layers), limit)
    sparse = is_sparse(layers) or not can_list
    sample = _sample(player)
    counts = np.bincount(inputs.encode(sample)[0].ravel(), minlength=inputs.size + 1)[:-1]
    if inputs.patterns:
        counts = inputs.patterns.stored_counts(counts)
    at_price = _sparse_rounding(inputs, layers, counts) if sparse else _rounding(layers, counts)
    later = {name: layers[name] for name in LATER if name in layers}
    room = limit - code_length(game, encoder, player.hidden, sparse) - book_length(player)
    price = _lowest_price(lambda price: packed_length({**at_price(price), **later}) <= room)
    if price is None:
        return None
    rounded = {**at_price(price), **later}
    if sparse:
        rounded["input_weight"] = SparseLayer.stored_in(rounded).input_weight(inputs)
    probe = sample[:: len(sample) // 10_000 + 1]
    rounded_values = Network(inputs, player.hidden, rounded).values(probe).astype(int)
    changes = rounded_values - player.network.values(probe)
    copy = replace(player, net=replace(player.net, nets={"value": rounded}))
    copy = replace(copy, label=f"{player.label}, rounded to id {copy.net.id}")
    return Rounded(copy, float(abs(changes).mean() / VALUE_SCALE))


def _sample(player: SearchPlayer) -> States:
    """Return positions that the net's searches look at. One net always gives the same ones."""
    fewest, most = SAMPLE_ROOTS
    count = min(max(fewest, player.network.inputs.rows // 4), most)
    games = player.self_play(SAMPLE_STYLE, seed=1, positions=count, seconds=math.inf)
    roots = replay(load_rules(player.game), games)[0]
    roots = roots[np.random.default_rng(1).permutation(len(roots))[:count]]
    return player.network.visited(roots, VISITED_PER_ROOT, 1)


class _Choices:
    """What each of MULTIPLES would cost each row, in error and in bits."""

    def __init__(self, rows: NDArray[np.int32], counts: NDArray[np.float64]) -> None:
        self._rows = rows
        self._steps = np.maximum(1, abs(np.gcd.reduce(rows, axis=1))).astype(np.int64)
        errors, bits = [], []
        for multiple in MULTIPLES:
            steps = self._steps * multiple
            levels = self._levels(steps)
            errors.append(counts * ((levels * steps[:, None] - rows) ** 2).sum(1))
            # Near the entropy of a Laplace distribution with this mean size.
            bits.append(rows.shape[1] * np.log2(1 + 2 * math.e * abs(levels).mean(1)))
        self._errors, self._bits = np.array(errors), np.array(bits)

    def rounded(self, price: float) -> NDArray[np.int32]:
        steps = self._steps * np.array(MULTIPLES)[self._costs(price).argmin(0)]
        rows: NDArray[np.int32] = (self._levels(steps) * steps[:, None]).astype(np.int32)
        return rows

    def gains(self, price: float) -> NDArray[np.float64]:
        """Return what each row is worth over a row of zeros, in bits."""
        costs = self._costs(price)
        gains: NDArray[np.float64] = (costs[-1] - costs.min(0)) / 2**price
        return gains

    def _costs(self, price: float) -> NDArray[np.float64]:
        costs: NDArray[np.float64] = self._errors + 2**price * self._bits
        return costs

    def _levels(self, steps: NDArray[np.int64]) -> NDArray[np.float64]:
        sizes = np.rint(abs(self._rows) / steps[:, None] - DEAD_ZONE)
        levels: NDArray[np.float64] = np.sign(self._rows) * sizes
        return levels


def _rounding(layers: Layers, counts: NDArray[np.int64]) -> Callable[[float], Layers]:
    """Return the function from a price to the tensors of an ordinary first layer."""
    sharing = sharing_of(layers)
    own = counts[sharing.images].sum(0) + UNSEEN
    choices = _Choices(stored_rows(layers), np.append(own, _factor_counts(sharing.factors, own)))

    def at_price(price: float) -> Layers:
        own_rows, shared = np.split(choices.rounded(price), [sharing.size])
        return first_layer(sharing, own_rows + sharing.common(shared), shared)

    return at_price


def _sparse_rounding(
    inputs: Inputs, layers: Layers, counts: NDArray[np.int64]
) -> Callable[[float], Layers]:
    """Return the function from a price to the parts of a sparse first layer."""
    if is_sparse(layers):
        layer = SparseLayer.stored_in(layers)
    else:
        layer = SparseLayer.taken_from(inputs, layers, wanted=counts > 0)
    kept = len(layer.inputs)
    shared = _factor_counts(factors_of(inputs), counts + UNSEEN)[: len(layer.labels)]
    row_counts = np.append(counts[layer.inputs], shared)[layer.images].sum(0) + UNSEEN
    choices = _Choices(layer.rows, row_counts)
    orbits = layer.images.min(0)

    def at_price(price: float) -> Layers:
        worth = np.bincount(orbits, choices.gains(price) - BITS_TO_NAME_A_ROW)[orbits] > 0
        worth[kept:] = True
        while True:  # Drop rows until every image of a kept row is kept too.
            closed = worth[layer.images].all(0) | ~worth
            if closed.all():
                break
            worth &= closed
        return replace(layer, rows=choices.rounded(price)).only(worth).parts()

    return at_price


def _factor_counts(factors: NDArray[np.int32], counts: NDArray[Any]) -> NDArray[np.float64]:
    """Return how often each factor occurs, from how often each input does."""
    totals = np.bincount(factors.ravel(), counts.repeat(factors.shape[1]), minlength=1)
    return totals[1:].astype(np.float64)


def _lowest_price(fits: Callable[[float], bool]) -> float | None:
    """Return the lowest log price that `fits` accepts, by bisection, or None if there is none."""
    low, high = PRICES
    if not fits(high):
        return None
    return lowest_fitting(fits, low, high, PRICE_TOLERANCE)
