"""`experiment=NAME`: a sweep that is written down in experiment/, as Hydra writes one."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from pocketzero.conf.compose import key_of, merge
from pocketzero.errors import UserError

PRESETS = Path(__file__).parent / "experiment"
SWEPT = "hydra.sweeper.params."


def experiment_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def expand_experiment(overrides: Sequence[str]) -> list[str] | None:
    """Return the named experiment's settings, overridden by the other overrides.

    Return None if no experiment is named.
    """
    named = [text for text in overrides if key_of(text) == "experiment"]
    if not named:
        return None
    name = named[-1].partition("=")[2].lower()
    if name not in experiment_names():
        choices = ", ".join(experiment_names())
        raise UserError(f"There is no experiment '{name}'. Choose from: {choices}.")
    preset = OmegaConf.to_container(OmegaConf.load(PRESETS / f"{name}.yaml"))
    settings = [text.removeprefix(SWEPT) for text in _flattened(preset)]
    others = [text for text in overrides if text not in named]
    return merge([f"run.dir=runs/{name}", *settings], others)


def _flattened(node: Any, prefix: str = "") -> Iterator[str]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={value}"
