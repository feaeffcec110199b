"""Bring back units that are always clipped. They get no gradient, so they never return alone."""

import torch
from torch import Tensor

from pocketzero.learner.models.model import TOP, first_sums, second_sums
from pocketzero.learner.optimising.trainer import Trainer

LIVE = 0.25  # A revived unit is unclipped in about this share of the positions.


@torch.no_grad()
def revive(trainer: Trainer, active: Tensor) -> None:
    """Shift the bias of each unit that is clipped in all the positions of `active`.

    The next layer stops reading such a unit and takes its constant output into its own bias, so
    that no value changes.
    """
    weights, active = trainer.reading(active)
    if len(trainer.hidden) == 2:
        layers = [("input", "hidden"), ("hidden", "output")]
    else:
        layers = [("input", "output")]
    for name, reader in layers:
        if name == "input":
            sums = first_sums(weights, active)[None]
            top, clipped = TOP, TOP**2  # The sum at which a unit clips, and its output there.
        else:
            sums = second_sums(weights, active)
            top, clipped = 1, 1
        low, high = (sums <= 0).all(1), (sums >= top).all(1)  # Heads x units.
        if not (low | high).any():
            continue
        shift = torch.where(low, -sums.quantile(1 - LIVE, 1), high * (top - sums.quantile(LIVE, 1)))
        for own in (trainer.weights, trainer.average):
            own[f"{name}_bias"] += shift.view_as(own[f"{name}_bias"])
            own[f"{reader}_bias"] += clipped * (own[f"{reader}_weight"] * high[..., None]).sum(1)
            own[f"{reader}_weight"] *= ~(low | high)[..., None]
