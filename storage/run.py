"""The run folder. docs/formats.md lists its files."""

import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from pocketzero.errors import UserError
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.formats import stamp, upgraded
from pocketzero.storage.records import IterationRecord, MatchRecord

STATE = "run.json"
SWEEP_STATE = "sweep.json"  # In the folder of a sweep, above those of its runs.
CLOCK = "clock.json"
CONFIG = "config.yaml"
SUMMARY = "summary.json"
REPORT = "report.html"
CHART = "win_rate.png"
STUDENTS = "students.csv"
STUDENTS_CHART = "students.png"
TEACHER = "teacher.safetensors"
STUDENT = "student.safetensors"
DISTILLED = "distilled.safetensors"  # Beside a student that was rounded to make room for its book.
BOT = "bot.cpp"
ORIGIN = "origin.safetensors"
PRESENT_BOT = "bot.json"
TRAINING_LOG = "train.log"
DISTILLING_LOG = "distill.log"
BOOK_LOG = "book.log"
TRAINER_LOCK = ".lock"
BOT_LOCK = ".bot.lock"


def net_name(iteration: int) -> str:
    return f"nets/{iteration:06}.safetensors"


def checkpoint_name(iteration: int) -> str:
    return f"checkpoints/{iteration:06}.safetensors"


def is_checkpoint(name: str) -> bool:
    return bool(re.fullmatch(r"checkpoints/\d{6,}\.safetensors", name))


def shard_name(number: int) -> str:
    return f"shards/{number:09}.parquet"


def shard_number(name: str) -> int:
    return int(name.removeprefix("shards/").removesuffix(".parquet"))


def is_shard(name: str) -> bool:
    return bool(re.fullmatch(r"shards/\d{9}\.parquet", name))


def shard_names(folder: Folder) -> list[str]:
    return list(filter(is_shard, folder.names("shards")))


def present_bot(folder: Folder) -> str | None:
    """Return the folder under bots/ that bot.cpp and the student come from, if there is one."""
    entry = folder.read_json(PRESENT_BOT)["from"] if folder.has(PRESENT_BOT) else None
    is_an_entry = isinstance(entry, str) and re.fullmatch(r"bots/\d+", entry)
    return entry if is_an_entry and folder.has(f"{entry}/{BOT}") else None


def next_bot(folder: Folder) -> str:
    """Return the name of the next free folder under bots/."""
    numbers = (name.removeprefix("bots/") for name in folder.names("bots"))
    last = max((int(number) for number in numbers if number.isdecimal()), default=0)
    return f"bots/{last + 1:04}"


@dataclass
class RunState:
    """All that has been decided in a run. An iteration counts once this is saved with it."""

    id: str
    game: Fingerprint
    encoder: Fingerprint
    hidden: list[int]
    overrides: list[str]  # The settings that the user gave.
    method: str = "search"
    history: list[IterationRecord] = field(default_factory=list)  # Iteration n is entry n - 1.
    matches: list[MatchRecord] = field(default_factory=list)  # Between the run's nets.
    best: int = 0  # The teacher's iteration. Net 0 is the one the run began with.
    playing: int = 0  # The iteration whose net plays the next games.
    shards: int = 0  # Shards with a lower number have been learned from.
    inherited: int | None = None  # The shards that `from` gave, once they are all copied.
    finished: list[str] | None = None  # The settings under which the run came to its end.
    ended: float = 0  # The seconds that the run had used when it last came to its end.
    commit: str | None = None  # That of pocketzero, when the run was last started.

    @property
    def iteration(self) -> int:
        return len(self.history)

    @property
    def is_trained(self) -> bool:
        """Say whether the best net has learned anything. Net 0 has, if it came from `from=`."""
        return self.iteration > 0 and (self.best > 0 or self.inherited is not None)

    def copy(self) -> "RunState":
        """Return a snapshot that later iterations do not change."""
        return replace(self, history=list(self.history), matches=list(self.matches))

    def save(self, folder: Folder) -> None:
        facts = asdict(replace(self, history=[]))
        facts["history"] = [record.flat() for record in self.history]
        folder.write_json(STATE, stamp("run", **facts))

    @staticmethod
    def read(folder: Folder) -> "RunState":
        source = folder.at(STATE)
        facts: dict[str, Any] = upgraded("run", source, folder.read_json(STATE)).header
        del facts["kind"], facts["format"]
        try:
            facts.update({key: Fingerprint.read(facts[key]) for key in ("game", "encoder")})
            facts["history"] = [IterationRecord.from_flat(flat) for flat in facts["history"]]
            facts["matches"] = [MatchRecord(**match) for match in facts["matches"]]
            return RunState(**facts)
        except (KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{source} is damaged: {error!r}.") from error
