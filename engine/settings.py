"""A game's YAML file: its keys, their defaults and their ranges."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pocketzero import UserError

MAX_WIDTH = 1024
REQUIRED = object()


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
    """The search's constants. include/pocketzero/search.hpp explains them."""

    c: float
    mean: float
    trust: float
    megabytes: int = 128
    threads: int = 1

    def __post_init__(self) -> None:
        ranges = {"c": (0, 10), "mean": (0, 1), "trust": (0, 10)}
        ranges |= {"megabytes": (1, 8192), "threads": (1, 256)}
        for name, (low, high) in ranges.items():
            _number(getattr(self, name), f"The search setting {name}", low, high)


@dataclass(frozen=True)
class EncoderSpec:
    struct: str  # Its name in the header.
    teacher: dict[int, list[int]]  # Hidden layers, by the core-minutes from which they pay.
    student_encoder: str  # The input set of this one's students.


@dataclass(frozen=True)
class Articles:
    """The net of recipe=articles."""

    encoder: str
    hidden: list[int]


def check_hidden(hidden: object, what: str) -> list[int]:
    widths = hidden if isinstance(hidden, list) else []
    if len(widths) not in (1, 2) or not all(type(w) is int and 1 <= w <= MAX_WIDTH for w in widths):
        raise UserError(
            f"{what} is {hidden}. Give one or two widths of 1 to {MAX_WIDTH}, "
            "such as [32] or [128,32]."
        )
    return widths


def read_settings(text: str, path: Path) -> dict[str, Any]:
    """The fields of a game that its YAML gives."""
    import yaml  # The learner's benchmark runs without it.

    try:
        return fields_of(yaml.safe_load(text), path.stem)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise UserError(
            f"{where}: This is not YAML: {getattr(error, 'problem', error)}."
        ) from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from error


def fields_of(given: object, name: str) -> dict[str, Any]:
    facts = _section(
        given,
        "The file",
        {"title": name, "clock": REQUIRED, "opening_plies": 4, "selfplay_evals": 150}
        | {"arena": True, "longest_opening": 1000, "articles": None}
        | {"search": {}, "mcts": {}, "train": {}, "encoders": REQUIRED},
    )
    clock = _section(
        facts["clock"], "clock", {"first_ms": 1000, "turn_ms": REQUIRED, "margin_ms": 15}
    )
    for key, value in clock.items():
        _number(value, f"clock.{key}", 0 if key == "margin_ms" else 1, 10**6)
    if clock["margin_ms"] >= clock["turn_ms"]:
        raise UserError("clock.margin_ms must be less than clock.turn_ms.")
    sets = {str(key).lower(): spec for key, spec in _table(facts["encoders"], "encoders").items()}
    if not sets:
        raise UserError("encoders needs at least one input set.")
    return {
        "title": str(facts["title"]),
        "arena": bool(facts["arena"]),
        "longest_opening": int(_number(facts["longest_opening"], "longest_opening", 0, 1000)),
        "clock": Clock(**clock),
        "opening_plies": int(_number(facts["opening_plies"], "opening_plies", 0, 1000)),
        "selfplay_evals": int(_number(facts["selfplay_evals"], "selfplay_evals", 1, 10**7)),
        "search": Tuning(
            **_section(facts["search"], "search", {"c": 0.45, "mean": 0.5, "trust": 0.15})
        ),
        "mcts_c": _number(_section(facts["mcts"], "mcts", {"c": 1.0})["c"], "mcts.c", 0, 10),
        "train": [f"{key}={value}" for key, value in _table(facts["train"], "train").items()],
        "encoders": {key: _encoder(key, sets) for key in sets},
        "articles": facts["articles"] and _articles(facts["articles"], sets),
    }


def _articles(given: object, sets: Mapping[str, object]) -> Articles:
    spec = _section(given, "articles", {"encoder": REQUIRED, "hidden": REQUIRED})
    if (encoder := str(spec["encoder"]).lower()) not in sets:
        raise UserError(f"articles.encoder must be one of {', '.join(sets)}.")
    return Articles(encoder, check_hidden(spec["hidden"], "articles.hidden"))


def _encoder(name: str, sets: Mapping[str, object]) -> EncoderSpec:
    where = f"encoders.{name}"
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise UserError(f"{where}: name an input set with letters, digits and _.")
    shapes = {"teacher": {0: [64], 120: [128], 960: [256]}}
    spec = _section(sets[name], where, {"struct": REQUIRED, "student_encoder": name, **shapes})
    if not re.fullmatch(r"[A-Za-z_]\w*", str(spec["struct"]), re.ASCII):
        raise UserError(f"{where}.struct must be the name of a struct in the header.")
    if (student := str(spec["student_encoder"]).lower()) not in sets:
        raise UserError(f"{where}.student_encoder must be one of {', '.join(sets)}.")
    teacher = spec["teacher"] if isinstance(spec["teacher"], dict) else {0: spec["teacher"]}
    for minutes, hidden in teacher.items():
        _number(minutes, f"A key of {where}.teacher", 0, 10**9)
        check_hidden(hidden, f"{where}.teacher")
    if 0 not in teacher:
        raise UserError(f"{where}.teacher needs a shape for 0 core-minutes.")
    return EncoderSpec(str(spec["struct"]), teacher, student)


def _table(given: object, where: str) -> dict[Any, Any]:
    if not isinstance(given, dict):
        raise UserError(f"{where} must hold keys and values.")
    return given


def _section(given: object, where: str, defaults: Mapping[str, Any]) -> dict[str, Any]:
    section = {**defaults, **_table(given, where)}
    for key, value in section.items():
        if key not in defaults:
            raise UserError(f"{where} has no key '{key}'. Choose from: {', '.join(defaults)}.")
        if value is REQUIRED:
            raise UserError(f"{where} needs the key '{key}'.")
    return section


def _number(value: object, what: str, low: float, high: float) -> float:
    if not isinstance(value, int | float) or not low <= value <= high:
        raise UserError(f"{what} is {value}. Use {low} to {high}.")
    return value
