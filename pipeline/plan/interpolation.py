"""Resolve interpolations such as ${game} and ${now:%H%M}, once, before a run begins.

A run stores the results. So its settings mean the same when it continues, on any machine.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import GrammarParseError, InterpolationKeyError, OmegaConfBaseException

from pocketzero.conf.axes import parse
from pocketzero.conf.compose import (
    as_tree,
    as_value,
    is_text,
    key_of,
    leaves,
    merge,
    unquoted,
    value_of,
)
from pocketzero.errors import UserError
from pocketzero.pipeline.plan.game_config import settings_of


class Resolved(NamedTuple):
    overrides: list[str]  # Plain ones, as `configure` takes them.
    timed: set[str]  # The keys whose values depend on ${now:...}.


def resolved(overrides: Sequence[str], now: datetime) -> Resolved:
    """Return the overrides with their interpolations resolved, as at the time `now`."""
    plain = [override for override in overrides if "${" not in override]
    pending = {key_of(one): value_of(one) for one in overrides if one not in plain}
    timed: set[str] = set()
    # The game comes first, since the others may refer to its own defaults.
    for keys in (pending.keys() & {"game"}, pending.keys() - {"game"}):
        if not keys:
            continue
        tree = _tree(plain, pending)
        for key in sorted(keys):
            value, is_timed = _resolve(tree, key, pending[key], now)
            plain.append(f"{key}={as_value(value)}")
            if is_timed:
                timed.add(key)
    return Resolved(merge([], plain), timed)


def _tree(plain: list[str], pending: Mapping[str, str]) -> DictConfig:
    """Return the settings that have a value. A reference to any other is an error."""
    config = settings_of(plain)
    tree = as_tree({key: value for key, _, value in leaves(config) if value is not None})
    for key, text in pending.items():
        parsed = None if is_text(key) else parse(text)
        try:
            OmegaConf.update(tree, key, parsed.value() if parsed else unquoted(text), merge=False)
        except GrammarParseError as error:
            raise _mistake(key, text, "Its ${ begins no valid interpolation.") from error
    return tree


def _resolve(tree: DictConfig, key: str, text: str, now: datetime) -> tuple[object, bool]:
    """Return a setting's value, and whether it depends on the time."""
    patterns = []

    def format_now(pattern: object) -> str:
        patterns.append(pattern)
        return now.strftime(str(pattern))

    OmegaConf.register_new_resolver("now", format_now, replace=True)
    OmegaConf.clear_resolver("hydra")  # It needs Hydra's own job, and there is none.
    try:
        value = OmegaConf.select(tree, key)
        if isinstance(value, ListConfig):
            value = OmegaConf.to_container(value, resolve=True)
    except OmegaConfBaseException as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        if isinstance(error, InterpolationKeyError):
            reason += " among the settings that have a value"
        raise _mistake(key, text, f"{reason}.") from error
    if isinstance(value, DictConfig):
        raise _mistake(key, text, "It names a whole section.")
    return value, bool(patterns)


def _mistake(key: str, text: str, reason: str) -> UserError:
    return UserError(f"{key}={text} cannot be resolved. {reason} For a plain ${{, write \\${{.")
