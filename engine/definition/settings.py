"""A game's YAML file: its keys, their defaults and their ranges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from pocketzero.errors import UserError

MAX_WIDTH = 1024  # Units in a hidden layer.
REQUIRED = object()  # The default of a key that the file must give.
# The search's constants that a game, a run and a net's file can set, with their defaults.
TRAINED_CONSTANTS = {"c": 0.45, "mean": 0.5, "trust": 0.15, "correction": 0.0, "blend": 0.6}


class BadSetting(UserError):
    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key  # The dotted key, from which the message's line number is found.


@dataclass(frozen=True)
class Clock:
    """The arena's limits for a seat's first turn and later ones, and what a bot leaves unused."""

    first_ms: float
    turn_ms: float
    margin_ms: float

    @property
    def thinking_ms(self) -> float:
        return self.turn_ms - self.margin_ms


@dataclass(frozen=True)
class Tuning:
    """The search's constants, which include/pocketzero/search.hpp explains."""

    c: float
    mean: float
    trust: float
    correction: float
    blend: float
    megabytes: int = 128
    threads: int = 1

    def __post_init__(self) -> None:
        ranges = {
            "c": (0, 10),
            "mean": (0, 1),
            "trust": (0, 10),
            "correction": (0, 1),
            "blend": (0, 1),
            "megabytes": (1, 8192),
            "threads": (1, 256),
        }
        for name, (low, high) in ranges.items():
            _number(getattr(self, name), f"search.{name}", low, high)


@dataclass(frozen=True)
class EncoderSpec:
    """An input set's entry in the YAML file."""

    struct: str  # Its name in the header.
    teacher: dict[int, list[int]]  # Hidden widths, by the least core-minutes that justify them.


@dataclass(frozen=True)
class Articles:
    """The input set and hidden widths that recipe=articles trains."""

    encoder: str
    hidden: list[int]


def check_hidden(hidden: object, key: str) -> list[int]:
    """Return `hidden` if it is a list of one or two valid widths. Otherwise raise BadSetting."""
    widths = hidden if isinstance(hidden, list) else []
    if len(widths) not in (1, 2) or not all(type(w) is int and 1 <= w <= MAX_WIDTH for w in widths):
        raise BadSetting(
            f"{key} is {hidden}. Give one or two widths of 1 to {MAX_WIDTH}, "
            "such as [32] or [128,32].",
            key,
        )
    return widths


def read_settings(text: str, path: Path) -> dict[str, Any]:
    """Return the fields of Game that a YAML text gives. An error names the file and line."""
    # The learner's benchmark runs without a YAML library.
    from pocketzero.engine.definition.yaml_file import parse_yaml, place_of

    try:
        return fields_of(parse_yaml(text, path), path.stem)
    except BadSetting as error:
        raise UserError(f"{place_of(text, path, error.key)}: {error}") from error


def fields_of(given: object, name: str) -> dict[str, Any]:
    """Check parsed YAML, fill in its defaults, and return it as the fields of Game."""
    defaults = {
        "title": name,
        "clock": REQUIRED,
        "opening_plies": 4,
        "selfplay_evals": 150,
        "arena": True,
        "one_sided": False,
        "longest_opening": 1000,
        "articles": None,
        "search": {},
        "mcts": {},
        "train": {},
        "encoders": REQUIRED,
    }
    facts = _section(given, "", defaults)
    clock = _section(
        facts["clock"], "clock", {"first_ms": 1000, "turn_ms": REQUIRED, "margin_ms": 15}
    )
    for key, value in clock.items():
        _number(value, f"clock.{key}", 0 if key == "margin_ms" else 1, 10**6)
    if clock["margin_ms"] >= clock["turn_ms"]:
        raise _bad("clock.margin_ms", "must be less than clock.turn_ms")
    for key in ("arena", "one_sided"):
        if not isinstance(facts[key], bool):
            raise _bad(key, "must be true or false")
    sets = {str(key).lower(): spec for key, spec in _table(facts["encoders"], "encoders").items()}
    if not sets:
        raise _bad("encoders", "needs at least one input set")
    train = _table(facts["train"], "train").items()
    return {
        "title": str(facts["title"]),
        "arena": facts["arena"],
        "one_sided": facts["one_sided"],
        "longest_opening": _count(facts["longest_opening"], "longest_opening", 0, 1000),
        "clock": Clock(**clock),
        "opening_plies": _count(facts["opening_plies"], "opening_plies", 0, 1000),
        "selfplay_evals": _count(facts["selfplay_evals"], "selfplay_evals", 1, 10**7),
        "search": Tuning(**_section(facts["search"], "search", TRAINED_CONSTANTS)),
        "mcts_c": _number(_section(facts["mcts"], "mcts", {"c": 1.0})["c"], "mcts.c", 0, 10),
        "train": [f"{key}={value}" for key, value in train if value is not None],
        "encoders": {key: _encoder(key, sets) for key in sets},
        "articles": None if facts["articles"] is None else _articles(facts["articles"], sets),
    }


def _articles(given: object, sets: Mapping[str, object]) -> Articles:
    spec = _section(given, "articles", {"encoder": REQUIRED, "hidden": REQUIRED})
    encoder = str(spec["encoder"]).lower()
    if encoder not in sets:
        raise _bad("articles.encoder", f"must be one of {', '.join(sets)}")
    return Articles(encoder, check_hidden(spec["hidden"], "articles.hidden"))


def _encoder(name: str, sets: Mapping[str, object]) -> EncoderSpec:
    where = f"encoders.{name}"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise _bad(where, "needs a name of letters, digits and _")
    default_teacher = {0: [64], 120: [128], 960: [256]}
    spec = _section(sets[name], where, {"struct": REQUIRED, "teacher": default_teacher})
    if not re.fullmatch(r"[A-Za-z_]\w*", str(spec["struct"]), re.ASCII):
        raise _bad(f"{where}.struct", "must be the name of a struct in the header")
    teacher = spec["teacher"] if isinstance(spec["teacher"], dict) else {0: spec["teacher"]}
    for minutes, hidden in teacher.items():
        if type(minutes) not in (int, float) or not 0 <= minutes <= 10**9:
            raise _bad(f"{where}.teacher", f"has the key {minutes}, and needs core-minutes")
        check_hidden(hidden, f"{where}.teacher")
    if 0 not in teacher:
        raise _bad(f"{where}.teacher", "needs a shape for 0 core-minutes")
    return EncoderSpec(str(spec["struct"]), teacher)


def _table(given: object, where: str) -> dict[Any, Any]:
    if not isinstance(given, dict):
        raise _bad(where, "must hold keys and values")
    return given


def _section(given: object, where: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Return a section with its defaults filled in. Raise BadSetting at unknown or missing keys.

    A key with no value counts as left out.
    """
    table = _table(given, where)
    for key in table:
        if key not in defaults:
            raise BadSetting(
                f"{where or 'The file'} has no key '{key}'. Choose from: {', '.join(defaults)}.",
                f"{where}.{key}".removeprefix("."),
            )
    section = {**defaults, **{key: value for key, value in table.items() if value is not None}}
    for key, value in section.items():
        if value is REQUIRED:
            raise _bad(where, f"needs the key '{key}'")
    return section


def _number(value: Any, key: str, low: float, high: float) -> float:
    if type(value) not in (int, float) or not low <= value <= high:
        raise _bad(key, f"is {value!r}. Use a number from {low:,} to {high:,}")
    return cast(float, value)


def _count(value: object, key: str, low: int, high: int) -> int:
    number = _number(value, key, low, high)
    if number % 1:
        raise _bad(key, f"is {value}. Use a whole number")
    return int(number)


def _bad(key: str, problem: str) -> BadSetting:
    return BadSetting(f"{key or 'The file'} {problem}.", key)
