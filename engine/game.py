"""A game's definition: one header and one YAML file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from pocketzero import UserError

BUILT_IN = Path(__file__).parent / "games"


@dataclass(frozen=True)
class Clock:
    """The arena's limits for a seat's first turn and later ones, and what a bot leaves unused."""

    first_ms: float
    turn_ms: float
    margin_ms: float


@dataclass(frozen=True)
class Tuning:
    """The search's constants. include/pocketzero/search.hpp explains them."""

    c: float
    mean: float
    trust: float
    megabytes: int = 128

    def __post_init__(self) -> None:
        ranges = {"c": (0, 10), "mean": (0, 1), "trust": (0, 10), "megabytes": (1, 8192)}
        for name, (low, high) in ranges.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise UserError(f"The search setting {name} is {value}. Use {low} to {high}.")


@dataclass(frozen=True)
class EncoderSpec:
    struct: str  # Its name in the header.
    student: list[int]  # The widest student.
    teacher: dict[int, list[int]]  # Hidden layers, by the core-minutes from which they pay.


@dataclass(frozen=True)
class Game:
    """It holds the files' text, so it can travel to another process and cannot change in a run."""

    name: str
    header: str = field(repr=False)
    settings: str = field(repr=False)
    title: str = field(compare=False)
    clock: Clock = field(compare=False)
    opening_plies: int = field(compare=False)
    selfplay_evals: int = field(compare=False)  # Per move, in a short run.
    search: Tuning = field(compare=False)
    mcts_c: float = field(compare=False)
    encoders: dict[str, EncoderSpec] = field(compare=False)  # The default comes first.

    @staticmethod
    def read(header: Path) -> "Game":
        settings = header.with_suffix(".yaml").read_text("utf-8-sig")
        facts = yaml.safe_load(settings)
        return Game(
            name=header.stem,
            header=header.read_text("utf-8-sig"),
            settings=settings,
            title=facts["title"],
            clock=Clock(**facts["clock"]),
            opening_plies=facts["opening_plies"],
            selfplay_evals=facts["selfplay_evals"],
            search=Tuning(**facts["search"]),
            mcts_c=facts["mcts"]["c"],
            encoders={name: EncoderSpec(**spec) for name, spec in facts["encoders"].items()},
        )

    def encoder(self, name: str) -> EncoderSpec:
        if name not in self.encoders:
            choices = ", ".join(self.encoders)
            raise UserError(f"{self.name} has no input set '{name}'. Choose from: {choices}.")
        return self.encoders[name]

    def prelude(self, encoder: str | None = None) -> str:
        """C++ that defines `Game` and, with an encoder, `Inputs`."""
        source = f"#line 1 {json.dumps(self.name + '.hpp')}\n{self.header}\n"
        source = source.replace("#pragma once", "")
        return source + (f"using Inputs = {self.encoder(encoder).struct};\n" if encoder else "")


def game_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.hpp"))


def find_game(name: str) -> Game:
    if name.lower() not in game_names():
        raise UserError(f"There is no game '{name}'. Choose from: {', '.join(game_names())}.")
    return Game.read(BUILT_IN / f"{name.lower()}.hpp")
