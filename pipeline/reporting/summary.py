"""summary.json: what came of a run, as of its last bot."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from pocketzero.arena.results import MatchResult, describe
from pocketzero.errors import UserError
from pocketzero.storage import run
from pocketzero.storage.folder import Folder


@dataclass(frozen=True)
class NetFacts:
    id: str
    encoder: str
    hidden: list[int]
    iteration: int | None = None  # Only a teacher has one.


@dataclass(frozen=True, kw_only=True)
class Strength(MatchResult):
    """The result of the closing match against the reference."""

    opponent: str
    ms: float


@dataclass(frozen=True, kw_only=True)
class Rung(Strength):
    """The result against a fixed opponent, on the rung of the ladder that was nearest to level."""

    odds: float  # The opponent had this many times the bot's `ms`.

    @property
    def time(self) -> str:
        """Return the opponent's time in words, such as "1/4 of its time"."""
        share = f"{self.odds:.3g} times" if self.odds > 1 else f"1/{1 / self.odds:.3g} of"
        return "as much time" if self.odds == 1 else f"{share} its time"

    def __str__(self) -> str:
        return f"Against {self.opponent}, which had {self.time}, it scored {describe(self)}."


@dataclass(frozen=True)
class BotFacts:
    entry: Annotated[str | None, Field(alias="from")]  # Its folder under bots/.
    characters: int
    parts: dict[str, int]  # The characters of each part of the file.


@dataclass(frozen=True)
class Summary:
    game: str
    encoder: str
    iterations: int
    positions: int
    teacher: NetFacts
    strength: Strength
    # A run with no arena has none of these.
    student: NetFacts | None = None
    bot: BotFacts | None = None
    limit: int | None = None
    ladder: list[Rung] = field(default_factory=list)

    def save(self, folder: Folder) -> None:
        facts = TypeAdapter(Summary).dump_python(self, by_alias=True, exclude_none=True)
        folder.write_json(run.SUMMARY, facts)

    @staticmethod
    def read(folder: Folder) -> Summary | None:
        if not folder.has(run.SUMMARY):
            return None
        try:
            return TypeAdapter(Summary).validate_python(folder.read_json(run.SUMMARY))
        except ValidationError as error:
            raise UserError(f"{folder.at(run.SUMMARY)} is damaged: {error}") from error
