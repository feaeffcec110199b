"""A game's definition: one header and one YAML file."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from pocketzero.engine.definition.settings import (
    Articles,
    Clock,
    EncoderSpec,
    Tuning,
    read_settings,
)
from pocketzero.engine.definition.text import read_code, read_text
from pocketzero.errors import UserError, did_you_mean
from pocketzero.paths import user_path

BUILT_IN = Path(__file__).resolve().parent.parent / "games"
LARGEST_YAML = 100_000  # Bytes.
# Arena code often sets `#pragma GCC optimize` and `target`. In a bot the engine stands before the
# header, out of their reach. In all other builds, BEFORE_HEADER and AFTER_HEADER confine them.
BEFORE_HEADER = '#include "pocketzero/game.hpp"\n#if !__clang__\n#pragma GCC push_options\n#endif\n'
AFTER_HEADER = "#if !__clang__\n#pragma GCC pop_options\n#endif\n"


@dataclass(frozen=True)
class Game:
    """A game's source text and settings.

    It holds the text of both files, so it can be sent to another process and cannot change in a
    run.
    """

    name: str
    header: str = field(repr=False)
    settings: str = field(repr=False)
    path: Path = field(compare=False)  # The header's, on the machine that read it.
    title: str = field(compare=False)
    arena: bool = field(compare=False)  # Whether there is an arena to export a bot for.
    one_sided: bool = field(compare=False)  # Whether a seat may hardly ever win.
    clock: Clock = field(compare=False)
    opening_plies: int = field(compare=False)
    longest_opening: int = field(compare=False)  # Plies. Beyond this length, openings repeat.
    selfplay_evals: int = field(compare=False)  # Per move, in a short run.
    search: Tuning = field(compare=False)
    mcts_c: float = field(compare=False)
    train: list[str] = field(compare=False)  # Overrides that a run starts from.
    encoders: dict[str, EncoderSpec] = field(compare=False)  # The default comes first.
    articles: Articles | None = field(compare=False)

    @staticmethod
    def read(header: Path) -> "Game":
        """Read a game from its header and the YAML file beside it."""
        beside = header.with_suffix(".yaml")
        if not beside.is_file():
            raise UserError(f"{header} needs its settings beside it, in {beside.name}.")
        with beside.open("rb") as file:
            return Game.of(header, read_code(header), read_text(file, beside, LARGEST_YAML))

    @staticmethod
    def of(header: Path, source: str, settings: str) -> "Game":
        """Build a game from the text of its header and of its YAML file."""
        beside = header.with_suffix(".yaml")
        facts = read_settings(settings, beside)
        for name, spec in facts["encoders"].items():
            if not re.search(rf"\b{spec.struct}\b", source):
                raise UserError(
                    f"{beside}: encoders.{name} names the struct {spec.struct}, "
                    f"which is not in {header.name}."
                )
        return Game(header.stem.lower(), source, settings, header.absolute(), **facts)

    @property
    def built_in(self) -> bool:
        return self.path.parent.resolve() == BUILT_IN

    @property
    def argument(self) -> str:
        """Return the text that names this game in a command, from any folder."""
        return self.name if self.built_in else str(self.path)

    def encoder(self, name: str) -> EncoderSpec:
        if name not in self.encoders:
            choices = ", ".join(self.encoders)
            raise UserError(f"{self.name} has no input set '{name}'. Choose from: {choices}.")
        return self.encoders[name]

    def prelude(self, encoder: str | None = None, first: int = 0, second: int = 0) -> str:
        """Return C++ that defines `Game` and, for the bindings, an input set and a net's widths."""
        header = re.sub(r"^[ \t]*#pragma once", "", self.header, flags=re.MULTILINE)
        chosen = f"using Inputs = ::{self.encoder(encoder).struct};" if encoder else ""
        if first:
            chosen += f"constexpr int FIRST = {first}, SECOND = {second};"
        settings = _origin(self.path.with_suffix(".yaml"))
        bound = f"#undef FIRST\n#undef SECOND\n{settings}namespace pz::bound {{ {chosen} }}\n"
        return f"{BEFORE_HEADER}{_origin(self.path)}{header}\n{AFTER_HEADER}{bound}"


def game_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.hpp"))


def find_game(text: str) -> Game:
    """Return the game that `text` names.

    That is a built-in game's name, a header's path with or without its suffix, or a header's
    folder.
    """
    if text.lower() in game_names():
        return Game.read(BUILT_IN / f"{text.lower()}.hpp")
    path = user_path(text)
    header = Path(f"{str(path).removesuffix('.hpp').removesuffix('.yaml')}.hpp")
    if header.is_file():
        found = [header]
    elif text:
        # A run keeps the earlier versions of its game beside the present one.
        found = [file for file in path.glob("*.hpp") if ".kept-" not in file.name]
        if len(found) > 1:  # The others may be exported nets.
            found = [file for file in found if file.with_suffix(".yaml").is_file()]
    else:
        found = []
    if len(found) != 1:
        hint = did_you_mean(text, game_names())
        if text and (path / "game").is_dir():
            hint = " That is a run. Name its game, and the run as a player."
        raise UserError(
            f"There is no game '{text}'.{hint} Choose from: {', '.join(game_names())}, "
            "or give the path of a game's .hpp file."
        )
    return Game.read(found[0])


def _origin(path: Path) -> str:
    """Return a #line directive, so that the compiler's errors name the user's file and lines."""
    return f"#line 1 {json.dumps(path.name, ensure_ascii=False)}\n"
