"""summary.json: what came of a run, as of its last bot."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from pocketzero.arena.results import MatchResult, caveats, describe, describe_seats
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

    def __str__(self) -> str:
        share = f"{self.odds:.3g} times" if self.odds > 1 else f"1/{1 / self.odds:.3g} of"
        time = "as much time" if self.odds == 1 else f"{share} its time"
        return f"Against {self.opponent}, which had {time}, it scored {describe(self)}."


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
    def read(folder: Folder) -> "Summary | None":
        if not folder.has(run.SUMMARY):
            return None
        try:
            return TypeAdapter(Summary).validate_python(folder.read_json(run.SUMMARY))
        except ValidationError as error:
            raise UserError(f"{folder.at(run.SUMMARY)} is damaged: {error}") from error


def conclusion(folder: Folder) -> str:
    """Return the last words of a command that makes a bot: where the result is, and how strong."""
    if not (summary := Summary.read(folder)):
        raise UserError(f"{folder.at(run.SUMMARY)} is missing. `pocketzero distill` makes another.")
    strength = summary.strength
    if not summary.bot:
        return (
            f"The teacher is {folder.at(run.TEACHER)}.\nAgainst {strength.opponent} it scored "
            f"{describe(strength)}.\n{describe_seats(strength)}"
        )
    lines = [
        f"The bot is {folder.at(run.BOT)} "
        f"({summary.bot.characters:,} of {summary.limit:,} characters).",
        f"Against {strength.opponent} at {strength.ms:g} ms a move it scored {describe(strength)}.",
    ]
    if strength.b_ms > 2 * strength.ms:
        lines.append(f"That opponent took {strength.b_ms:.0f} ms a move.")
    return "\n".join([*lines, *caveats(strength), *map(str, summary.ladder)])
