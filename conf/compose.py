"""From Hydra overrides to checked settings."""

import keyword
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pocketzero.conf.schema import Config
from pocketzero.errors import UserError, did_you_mean

ConfigStore.instance().store(name="schema", node=Config)
BUDGETS = {"minutes", "iterations"}
NEVER_SWEPT = {"run.dir", "cluster", "tracking.uri", "tracking.experiment", "tournament.earlier"}
METHOD_PRESETS = {path.stem for path in Path(__file__).with_name("method").glob("*.yaml")}
TEXT = (str, str | None)
KINDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    list[int]: "a list of whole numbers, such as [64,32],",
}


def leaves(node: Any, prefix: str = "") -> Iterator[tuple[str, Field[Any], Any]]:
    """Yield each setting's dotted key, its field and its value."""
    for entry in fields(node):
        value = getattr(node, entry.name)
        if is_dataclass(value):
            yield from leaves(value, f"{prefix}{entry.name}.")
        else:
            yield prefix + entry.name.removesuffix("_"), entry, value


SETTINGS = {key: entry for key, entry, _ in leaves(Config())}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+")


def merge(older: Sequence[str], newer: Sequence[str]) -> list[str]:
    """Return the last override of each key, sorted.

    A newer budget, in minutes or in iterations, replaces an older one of either kind.
    """
    if BUDGETS & set(map(key_of, newer)):
        older = [override for override in older if key_of(override) not in BUDGETS]
    return sorted({key_of(override): override for override in [*older, *newer]}.values())


def configure(overrides: Sequence[str]) -> Config:
    """Compose the settings from their defaults, any presets and these overrides, and check them."""
    merged = merge([], overrides)
    method = next((text.partition("=")[2] for text in merged if key_of(text) == "method"), None)
    if method and method not in METHOD_PRESETS:
        merged = [text for text in merged if key_of(text) != "method"]
    prepared = [_prepare(override) for override in merged]
    with initialize_config_module("pocketzero.conf", version_base="1.3"):
        try:
            config = _compose(prepared)
        except (HydraException, OmegaConfBaseException) as error:
            raise UserError(_blame(prepared) or str(error)) from error
    config.method = method or config.method
    for key, entry, value in leaves(config):
        _check(key, entry, value)
    if config.minutes is not None and config.iterations is not None:
        raise UserError("Give minutes or iterations, not both.")
    return config


def choices(override: str) -> list[str]:
    """Expand a swept override, such as `seed=1,2` or `seed=range(1,3)`, into one for each value."""
    key = key_of(override)
    _, _, value = override.partition("=")
    if key not in SETTINGS or key in NEVER_SWEPT or _is_quoted(value):
        return [override]
    if SETTINGS[key].type in TEXT:
        values = value.split(",")
    else:
        try:
            parsed = OverridesParser.create().parse_override(f"key={value}")
        except HydraException:
            return [override]
        values = list(parsed.sweep_string_iterator()) if parsed.is_discrete_sweep() else [value]
    return [f"{key}={value}" for value in dict.fromkeys(values)]


def literal(text: str) -> str:
    """Escape text so that Hydra finds no interpolation in it."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def to_yaml(config: Config) -> str:
    return OmegaConf.to_yaml(config).replace("\nfrom_:", "\nfrom:")


def _compose(overrides: list[str]) -> Config:
    return cast(Config, OmegaConf.to_object(compose("train", overrides)))


def _prepare(override: str) -> str:
    """Return an override as Hydra needs it, with text quoted, since it may hold `=` or accents.

    Raise UserError at an unknown key, even one written as `+typo=1`.
    """
    key = key_of(override)
    _, equals, value = override.partition("=")
    if not equals:
        example = f"run.dir={override}" if "/" in override else "game=connect4"
        raise UserError(f"'{override}' is not a setting. Write KEY=VALUE, such as {example}.")
    if key == "experiment":
        raise UserError("An experiment is a whole sweep, which only `train` itself takes.")
    if key not in SETTINGS:
        group = [known for known in SETTINGS if known.startswith(f"{key.split('.')[0]}.")]
        known_keys = group or list(dict.fromkeys(known.partition(".")[0] for known in SETTINGS))
        close = did_you_mean(key, [*SETTINGS, "experiment"])
        raise UserError(
            f"There is no setting '{key}'.{close} Choose from: {', '.join(known_keys)}."
        )
    if key in ("method", "recipe", "scale"):
        _check(key, SETTINGS[key], value)
    elif SETTINGS[key].type in TEXT and value != "null":
        if _is_quoted(value):
            value = value[1:-1]
        if not value:
            raise UserError(f"{key} is empty. Give it a value, or leave it out.")
        value = QuotedString(literal(value), Quote.single).with_quotes()
    field_name = f"{key}_" if keyword.iskeyword(key) else key
    return f"{field_name}={value}"


def _is_quoted(value: str) -> bool:
    return len(value) > 1 and value[0] == value[-1] and value[0] in "'\""


def _blame(overrides: list[str]) -> str | None:
    """Return a message about the first override that Hydra refuses on its own, if any."""
    for override in overrides:
        try:
            _compose([override])
        except (HydraException, OmegaConfBaseException):
            key, _, value = override.partition("=")
            return f"{key} needs {_expectation(SETTINGS[key.removesuffix('_')])}, not '{value}'."
    return None


def _check(key: str, entry: Field[Any], value: Any) -> None:
    if value is None:
        return
    low, high = entry.metadata.get("range", (-math.inf, math.inf))
    if isinstance(value, list):
        good = all(isinstance(item, int) and low <= item <= high for item in value)
    elif "range" in entry.metadata:
        good = low <= value <= high
    else:
        good = value in entry.metadata.get("choices", [value])
    if not good:
        raise UserError(f"{key} needs {_expectation(entry)}, not '{value}'.")


def _expectation(entry: Field[Any]) -> str:
    """Describe the values that a setting accepts, for an error message."""
    if "choices" in entry.metadata:
        return f"one of {', '.join(entry.metadata['choices'])}"
    kind = next((text for t, text in KINDS.items() if entry.type in (t, t | None)), "text")
    if "range" in entry.metadata:
        low, high = entry.metadata["range"]
        return f"{kind} from {low:,} to {high:,}"
    return kind.rstrip(",")
