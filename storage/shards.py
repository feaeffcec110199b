"""Shards: Parquet files with one game a row. docs/formats.md describes the columns."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from pocketzero import UserError
from pocketzero.storage.folder import Folder
from pocketzero.storage.header import Behaviour, check_stamp, stamp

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


def write_shard(folder: Folder, name: str, games: pa.Table, game: Behaviour, net_id: str) -> None:
    header = json.dumps(stamp("shard", game=game.facts()))
    table = games.append_column("net", pa.repeat(net_id, len(games))).cast(SCHEMA)
    # Serialised first: a writer that fails half way leaves a valid but short file.
    sink = pa.BufferOutputStream()
    table = table.replace_schema_metadata({"pocketzero": header})
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    folder.write(name, sink.getvalue().to_pybytes())


def read_shard(folder: Folder, name: str) -> tuple[pa.Table, Behaviour]:
    """Its games, and the rules under which they were played."""
    source, data = folder.at(name), folder.read(name)
    try:
        file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        header = json.loads((file.schema_arrow.metadata or {}).get(b"pocketzero", "null"))
        check_stamp(header, "shard", source)
        games = file.read(use_threads=False).cast(SCHEMA)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UserError(f"{source} is damaged: {error}") from error
    return games, Behaviour.read(header["game"])
