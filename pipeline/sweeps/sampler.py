"""Ask Optuna for a trial's settings.

The study is built anew from the stored trials each time. So a search needs no database, and
continues from its folder alone, which may be on S3.
"""

from collections.abc import Mapping, Sequence

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from pocketzero.conf.axes import Axis, Choices
from pocketzero.conf.sweeper import Optuna
from pocketzero.pipeline.sweeps.trials import Trial

DIGITS = 4  # A sampled number keeps this many significant ones.


def next_trial(axes: Mapping[str, Axis], trials: Sequence[Trial], options: Optuna) -> Trial:
    """Return the trial that follows these. It keeps away from those that have no score yet."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    number = len(trials) + 1
    seed = hash((options.seed, number)) % 2**32
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=options.n_startup_trials, seed=seed, constant_liar=True
    )
    study = optuna.create_study(direction="maximize", sampler=sampler)
    distributions = {key: _distribution(axis) for key, axis in axes.items()}
    study.add_trials(_frozen(trial, axes, distributions) for trial in trials)
    sampled = study.ask(distributions).params
    return Trial(number, {key: _value(axis, sampled[key]) for key, axis in axes.items()})


def _distribution(axis: Axis) -> BaseDistribution:
    """Return what Optuna draws from. For a choice or a range, it draws the value's index."""
    if isinstance(axis, Choices):
        if axis.is_ordered:
            return IntDistribution(0, len(axis.values) - 1)
        return CategoricalDistribution(range(len(axis.values)))
    if axis.is_whole:
        return IntDistribution(int(axis.low), int(axis.high), log=axis.is_log)
    return FloatDistribution(axis.low, axis.high, log=axis.is_log)


def _value(axis: Axis, sampled: float) -> str:
    if isinstance(axis, Choices):
        return axis.values[int(sampled)]
    if axis.is_whole:
        return str(sampled)
    rounded = float(f"{sampled:.{DIGITS}g}")
    return str(min(max(rounded, axis.low), axis.high))


def _sampled(axis: Axis, value: str) -> float:
    if isinstance(axis, Choices):
        return axis.values.index(value)
    return int(value) if axis.is_whole else float(value)


def _frozen(
    trial: Trial, axes: Mapping[str, Axis], distributions: dict[str, BaseDistribution]
) -> FrozenTrial:
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if trial.result else TrialState.RUNNING,
        value=trial.result.score if trial.result else None,
        params={key: _sampled(axis, trial.point[key]) for key, axis in axes.items()},
        distributions=distributions,
    )
