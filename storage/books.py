"""Opening books: the searches that a book is built from, and the part of it that a bot holds."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from pocketzero.errors import UserError
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.formats import stamp, upgraded

SCHEMA = pa.schema(
    {
        "setup": pa.string(),
        "moves": pa.list_(pa.string()),
        "choices": pa.list_(pa.string()),
        "values": pa.list_(pa.float32()),
        "proven": pa.list_(pa.bool_()),
        "evals": pa.int64(),
        "net": pa.string(),
        "brought": pa.bool_(),
    }
)


class BookSearch(NamedTuple):
    """The search of one position for a book."""

    setup: str
    moves: Sequence[str]  # They lead to the position.
    choices: Sequence[str]  # Its better moves, in the order in which the search would play them.
    values: Sequence[float]  # Of each choice, for the mover.
    proven: Sequence[bool]
    evals: int  # The search's limit.
    net: str  # The id of the net that searched.
    brought: bool  # Whether the position occurred in a game that the user brought.


class BookTree(NamedTuple):
    """What a bot knows for one setup and seat: its own moves, and the replies that it expects."""

    setup: str
    seat: int
    plies: Sequence[int]  # Of each move: how many lie above it in the tree.
    moves: Sequence[str]  # In depth-first order.

    @staticmethod
    def read(facts: Any) -> "BookTree":
        plies, moves = list(map(int, facts["plies"])), list(map(str, facts["moves"]))
        if facts["seat"] not in (0, 1) or len(plies) != len(moves):
            raise ValueError("a tree of its book is damaged")
        return BookTree(str(facts["setup"]), int(facts["seat"]), plies, moves)


class BookStore:
    """One book's searches in a folder. Each batch is a file that never changes."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self._name = folder, name
        self.path = folder.at(name)
        pattern = rf"{re.escape(name)}/\d{{6,}}\.parquet"
        self._batches = [file for file in folder.names(name) if re.fullmatch(pattern, file)]

    def __bool__(self) -> bool:
        return bool(self._batches)

    @staticmethod
    def newest(folder: Folder) -> "BookStore":
        """Return the folder's present book, which is empty if it has none."""
        return BookStore(folder, f"books/{max(1, _last_number(folder)):04}")

    @staticmethod
    def fresh(folder: Folder) -> "BookStore":
        """Return an empty book, which becomes the present one with its first batch."""
        return BookStore(folder, f"books/{_last_number(folder) + 1:04}")

    def append(self, searches: Sequence[BookSearch], game: Fingerprint) -> None:
        last = self._batches[-1].rpartition("/")[2] if self._batches else "0.parquet"
        file = f"{self._name}/{int(last.removesuffix('.parquet')) + 1:06}.parquet"
        self._folder.write(file, encode_searches(searches, game))
        self._batches.append(file)

    def copy_into(self, folder: Folder) -> None:
        for file in self._batches:
            folder.write(file, self._folder.read(file))

    def batches(self) -> list[tuple[list[BookSearch], Fingerprint]]:
        """Return each batch's searches and the fingerprint of their rules, the oldest first."""
        folder = self._folder
        return [decode_searches(folder.read(file), folder.at(file)) for file in self._batches]


def encode_searches(searches: Sequence[BookSearch], game: Fingerprint) -> bytes:
    header = json.dumps(stamp("book", game=game.facts()))
    schema = SCHEMA.with_metadata({"pocketzero": header})
    table = pa.Table.from_pylist([search._asdict() for search in searches], schema)
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    return bytes(sink.getvalue().to_pybytes())


def decode_searches(data: bytes, source: str) -> tuple[list[BookSearch], Fingerprint]:
    try:
        file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        header = json.loads((file.schema_arrow.metadata or {}).get(b"pocketzero", "null"))
        header, table = upgraded("book", source, header, file.read(use_threads=False))
        searches = [BookSearch(**row) for row in table.cast(SCHEMA).to_pylist()]
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UserError(
            f"{source} is damaged: {str(error).rstrip('.')}. "
            "Remove it, and the book searches its positions again."
        ) from error
    return searches, Fingerprint.read(header["game"])


def _last_number(folder: Folder) -> int:
    numbers = (name.removeprefix("books/") for name in folder.names("books"))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)
