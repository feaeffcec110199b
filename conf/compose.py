"""From plain overrides to checked settings.

A plain override is KEY=VALUE for one setting, with no sweep or interpolation in it. Runs store
theirs in this form, and request.py makes them from what users write.
"""

import keyword
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from typing import Any, cast

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pocketzero.conf.schema import Config
from pocketzero.errors import UserError, did_you_mean

ConfigStore.instance().store(name="schema", node=Config)
BUDGETS = {"minutes", "iterations"}
PRESET_GROUPS = ("method", "recipe", "scale")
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


def value_of(override: str) -> str:
    return override.partition("=")[2]


def is_text(key: str) -> bool:
    return key in SETTINGS and SETTINGS[key].type in TEXT


def unquoted(value: str) -> str:
    """Return the text that a text setting's value stands for."""
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1] if is_quoted else value


def as_value(value: object) -> str:
    """Write a setting's value as an override needs it. Text gets quotes only if it must."""
    if value is None:
        return "null"
    if isinstance(value, list):
        return f"[{','.join(map(as_value, value))}]"
    if isinstance(value, str) and (value == "null" or value != unquoted(value)):
        return f"'{value}'"
    return str(value)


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
    method = next((value_of(text) for text in merged if key_of(text) == "method"), None)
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
        check(key, entry, value)
    if config.minutes is not None and config.iterations is not None:
        raise UserError("Give minutes or iterations, not both.")
    return config


def literal(text: str) -> str:
    """Escape text so that Hydra finds no interpolation in it."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def to_yaml(config: Config) -> str:
    """Return the settings as a file that --config-name reads back."""
    return OmegaConf.to_yaml(as_tree({key: value for key, _, value in leaves(config)}))


def as_tree(settings: Mapping[str, object]) -> DictConfig:
    """Nest settings by their dotted keys, with their text escaped."""
    tree = OmegaConf.create()
    for key, value in settings.items():
        OmegaConf.update(tree, key, literal(value) if isinstance(value, str) else value)
    return tree


def require_setting(key: str) -> None:
    """Raise UserError, with the likely choices, unless there is a setting with this key."""
    if key in SETTINGS:
        return
    group = [known for known in SETTINGS if known.startswith(f"{key.split('.')[0]}.")]
    known_keys = group or list(dict.fromkeys(known.partition(".")[0] for known in SETTINGS))
    close = did_you_mean(key, [*SETTINGS, "experiment"])
    raise UserError(f"There is no setting '{key}'.{close} Choose from: {', '.join(known_keys)}.")


def require_value(override: str) -> None:
    if "=" not in override:
        example = f"run.dir={override}" if "/" in override else "game=connect4"
        raise UserError(f"'{override}' is not a setting. Write KEY=VALUE, such as {example}.")


def _compose(overrides: list[str]) -> Config:
    return cast(Config, OmegaConf.to_object(compose("complete", overrides)))


def _prepare(override: str) -> str:
    """Return an override as Hydra needs it, with text quoted, since it may hold `=` or accents.

    Raise UserError at an unknown key, even one written as `+typo=1`.
    """
    require_value(override)
    key, value = key_of(override), value_of(override)
    require_setting(key)
    if key in PRESET_GROUPS:
        check(key, SETTINGS[key], value)
    elif is_text(key) and value != "null":
        value = unquoted(value)
        if not value:
            raise UserError(f"{key} is empty. Give it a value, or leave it out.")
        value = QuotedString(literal(value), Quote.single).with_quotes()
    field_name = f"{key}_" if keyword.iskeyword(key) else key
    return f"{field_name}={value}"


def _blame(overrides: list[str]) -> str | None:
    """Return a message about the first override that Hydra refuses on its own, if any."""
    for override in overrides:
        try:
            _compose([override])
        except HydraException, OmegaConfBaseException:
            key, _, value = override.partition("=")
            return f"{key} needs {expectation(SETTINGS[key.removesuffix('_')])}, not '{value}'."
    return None


def check(key: str, entry: Field[Any], value: Any) -> None:
    """Raise UserError if a value is outside its field's range or choices."""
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
        raise UserError(f"{key} needs {expectation(entry)}, not '{value}'.")


def expectation(entry: Field[Any]) -> str:
    """Describe the values that a setting accepts, for an error message."""
    if "choices" in entry.metadata:
        return f"one of {', '.join(entry.metadata['choices'])}"
    kind = next((text for t, text in KINDS.items() if entry.type in (t, t | None)), "text")
    if "range" in entry.metadata:
        low, high = entry.metadata["range"]
        return f"{kind} from {low:,} to {high:,}"
    return kind.rstrip(",")
