"""The few of Hydra's own keys that pocketzero takes. Any other is refused by name."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from pocketzero.conf.compose import check, expectation
from pocketzero.conf.schema import within
from pocketzero.errors import UserError

SWEEPER, MODE = "hydra/sweeper", "hydra.mode"
USE_OPTUNA = f"{SWEEPER}=optuna"
VALUES = {
    MODE: ("RUN", "MULTIRUN"),
    SWEEPER: ("basic", "optuna"),
    "hydra/sweeper/sampler": ("tpe",),
    "hydra.sweeper.direction": ("maximize",),
}
REASONS = {
    "hydra/launcher": "Jobs always run on Ray, and cluster=ADDRESS says where.",
    "hydra.launcher": "Jobs always run on Ray, and cluster=ADDRESS says where.",
    "hydra.sweep.subdir": "A job's folder is named for its settings.",
    "hydra.sweeper.storage": "A search keeps its trials in run.dir.",
    "hydra.sweeper.study_name": "A search is known by its run.dir.",
}


@dataclass(frozen=True)
class Optuna:
    """The options of a search over settings, named as in Hydra's Optuna sweeper where it has them.

    That plugin itself is not used: its stable release needs Optuna 2, and after a kill it would
    neither finish the trials that were under way nor count those that are done.
    """

    n_trials: int = within(20, 1, 1000)
    n_jobs: int = within(2, 1, 1000)  # The most trials at once.
    finalists: int = within(3, 1, 1000)  # The best trials, which play fresh games.
    seed: int = within(1, 0, 2**31)
    n_startup_trials: int = within(10, 0, 1000)  # Trials that are drawn at random.


SAMPLERS_OWN = ("seed", "n_startup_trials")
OPTIONS = {
    f"hydra.sweeper.{'sampler.' if entry.name in SAMPLERS_OWN else ''}{entry.name}": entry
    for entry in fields(Optuna)
}


def read_sweeper(given: Mapping[str, str]) -> Optuna | None:
    """Check Hydra's keys, and return the options of the search that they ask for, if any."""
    for key, value in given.items():
        _require_supported(key, value)
    options = {key: value for key, value in given.items() if key in OPTIONS}
    if given.get(SWEEPER) != "optuna":
        if options:
            raise UserError(f"{next(iter(options))} is for a search. Add {USE_OPTUNA}.")
        return None
    return Optuna(**{OPTIONS[key].name: _number(key, value) for key, value in options.items()})


def _require_supported(key: str, value: str) -> None:
    if key in OPTIONS or value in VALUES.get(key, ()):
        return
    if key in VALUES:
        raise UserError(f"{key}={value} is not supported. Choose from: {', '.join(VALUES[key])}.")
    reasons = (f" {reason}" for start, reason in REASONS.items() if key.startswith(start))
    advice = next(reasons, f" Choose from: {', '.join([*VALUES, *OPTIONS])}.")
    raise UserError(f"Hydra's {key} is not supported.{advice}")


def _number(key: str, value: str) -> int:
    if not value.isdecimal():
        raise UserError(f"{key} needs {expectation(OPTIONS[key])}, not '{value}'.")
    check(key, OPTIONS[key], int(value))
    return int(value)
