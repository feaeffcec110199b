"""Shards: Parquet files with one game a row. docs/formats.md describes the columns."""

import json
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from pocketzero.errors import UserError
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.formats import stamp, upgraded

SCHEMA = pa.schema(
    {
        "setup": pa.string(),
        "moves": pa.list_(pa.string()),
        "values": pa.list_(pa.float32()),
        "random": pa.list_(pa.bool_()),
        "first_ply": pa.int32(),
        "result": pa.int8(),
        "net": pa.string(),
    }
)


class Shard(NamedTuple):
    number: int
    source: str  # Where it is stored.
    data: bytes


class Damaged(UserError):
    pass


def encode_shard(games: pa.Table, game: Fingerprint, net_id: str) -> bytes:
    header = json.dumps(stamp("shard", game=game.facts()))
    table = games.append_column("net", pa.repeat(net_id, len(games))).cast(SCHEMA)
    sink = pa.BufferOutputStream()
    table = table.replace_schema_metadata({"pocketzero": header})
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    return bytes(sink.getvalue().to_pybytes())


def decode_shard(shard: Shard) -> tuple[pa.Table, Fingerprint]:
    """Return a shard's games, and the fingerprint of the rules that they were played under."""
    try:
        file = pq.ParquetFile(pa.BufferReader(shard.data), page_checksum_verification=True)
        header = json.loads((file.schema_arrow.metadata or {}).get(b"pocketzero", "null"))
        header, table = upgraded("shard", shard.source, header, file.read(use_threads=False))
        games = table.cast(SCHEMA)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Damaged(f"{shard.source} is damaged: {str(error).rstrip('.')}.") from error
    return games, Fingerprint.read(header["game"])


def count_positions(data: bytes) -> int:
    """Count a shard's searched positions, from its footer alone. A damaged shard has none."""
    try:
        footer = pq.read_metadata(pa.BufferReader(data))
        column = SCHEMA.get_field_index("values")
        groups = map(footer.row_group, range(footer.num_row_groups))
        return sum(group.column(column).statistics.num_values for group in groups)
    except (pa.ArrowException, OSError, ValueError, IndexError, AttributeError):
        return 0
