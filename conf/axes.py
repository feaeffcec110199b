"""The values that a sweep gives to one setting, as Hydra's parser reads them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser, create_functions
from hydra.core.override_parser.types import (
    Glob,
    IntervalSweep,
    Override,
    QuotedString,
    RangeSweep,
    Transformer,
)
from hydra.errors import HydraException

from pocketzero.conf.compose import SETTINGS, as_value, is_text, unquoted
from pocketzero.errors import UserError

MOST_VALUES = 1000
CALL = re.compile(rf"\s*({'|'.join(create_functions().functions)})\(.*\)\s*")
QUOTES = "Put quotes around each text that has an accent, a comma, a bracket or an equals sign."


@dataclass(frozen=True)
class Choices:
    values: list[str]  # Each as an override writes it.
    is_ordered: bool = False  # True for a range, whose neighbouring values are alike.


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    is_log: bool
    is_whole: bool


Axis = Choices | Interval
Options = Callable[[str], list[str]]  # The names that glob() chooses from, for a key.


def is_call(value: str) -> bool:
    """Say whether a value calls one of Hydra's functions, such as choice() or range()."""
    return bool(CALL.fullmatch(value))


def parse(value: str) -> Override | None:
    """Return a value as Hydra parses it, or None if it is outside Hydra's grammar."""
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return None


def read_axis(key: str, value: str, options: Options) -> Axis:
    """Return the values that KEY=VALUE stands for in a sweep. There may be just one."""
    if is_call(value):
        return _read_call(key, value, options)
    parsed = parse(value)
    if is_text(key):
        return _distinct(key, value, _texts(key, value, parsed))
    if parsed and parsed.is_sweep_override():
        return _distinct(key, value, list(map(_as_element, parsed.sweep_iterator())))
    return Choices([value])


def _read_call(key: str, value: str, options: Options) -> Axis:
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}")
        content = parsed.value()
        if isinstance(content, IntervalSweep):
            return _interval(key, value, content)
        if isinstance(content, Glob):
            values = content.filter(options(key))
        elif parsed.is_sweep_override():
            write = _as_text if is_text(key) else _as_element
            values = [write(item) for item in islice(parsed.sweep_iterator(), MOST_VALUES + 1)]
        else:
            values = [as_value(content)]
    except (HydraException, ValueError) as error:
        reason = str(error).partition("\n")[0] or "it has a character outside the grammar"
        advice = f" {QUOTES}" if is_text(key) else ""
        raise UserError(f"Hydra cannot read {key}={value}: {reason}.{advice}") from error
    is_ordered = isinstance(content, RangeSweep) and not content.shuffle
    return _distinct(key, value, values, is_ordered)


def _texts(key: str, value: str, parsed: Override | None) -> list[str]:
    """Return the texts in a list with commas.

    Hydra's grammar has no bare text with an accent or an equals sign, and reads the folder 1.50 as
    the number 1.5. Paths and players need both, so such a list is cut at its commas.
    """
    if parsed and parsed.is_sweep_override():
        items = list(parsed.sweep_iterator())
        if all(isinstance(item, str | QuotedString | None) for item in items):
            return list(map(_as_text, items))
    elif parsed or value != unquoted(value):
        return [value]
    pieces = value.split(",")
    if len(pieces) > 1 and any(map(_is_cut_short, pieces)):
        raise UserError(f"Hydra cannot read {key}={value}. {QUOTES}")
    return pieces


def _is_cut_short(piece: str) -> bool:
    """Say whether a piece of a list opens a quote or a bracket that it does not close."""
    opens_a_quote = piece.startswith(("'", '"')) and piece == unquoted(piece)
    return opens_a_quote or piece.count("(") > piece.count(")")


def _as_text(item: Any) -> str:
    return as_value(item.text if isinstance(item, QuotedString) else item)


def _as_element(item: Any) -> str:
    """Write a value that is not text. Hydra's own writer would escape an interpolation."""
    return _as_text(item) if "${" in str(item) else str(Transformer.str(item))


def _distinct(key: str, value: str, values: list[str], is_ordered: bool = False) -> Choices:
    if not values:
        raise UserError(f"{key}={value} gives no value.")
    if len(values) > MOST_VALUES:
        raise UserError(f"{key}={value} gives more than {MOST_VALUES:,} values.")
    return Choices(list(dict.fromkeys(values)), is_ordered)


def _interval(key: str, value: str, sweep: IntervalSweep) -> Interval:
    kind = SETTINGS[key].type if key in SETTINGS else None
    is_whole = kind in (int, int | None)
    if not is_whole and kind not in (float, float | None):
        raise UserError(f"{key} is not a number, so it takes no interval(). Use choice().")
    assert sweep.start is not None and sweep.end is not None
    low, high, is_log = sweep.start, sweep.end, "log" in sweep.tags
    if not low < high:
        raise UserError(f"{key}={value} needs its lower end first.")
    if is_log and low <= 0:
        raise UserError(f"{key}={value} is on a log scale, so both ends must be above 0.")
    if is_whole and (low % 1 or high % 1):
        raise UserError(f"{key}={value} needs whole numbers.")
    return Interval(low, high, is_log, is_whole)
