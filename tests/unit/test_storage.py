import json
import os
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save

from pocketzero import UserError
from pocketzero.arena.nets import open_net
from pocketzero.engine.definition.game import find_game
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import Architecture, NetFile
from pocketzero.storage.shard_store import ShardStore
from pocketzero.storage.shards import Shard, decode_shard, encode_shard
from pocketzero.storage.tensors import decode_tensors, encode_tensors
from support import random_player

GAME, ENCODER = Fingerprint("game", "1"), Fingerprint("inputs", "2")
NET = NetFile(
    GAME,
    ENCODER,
    Architecture("pair", [4]),
    {
        side: {"weight": np.arange(n * 4, dtype=np.int16).reshape(4, n)}
        for side, n in (("a", 2), ("b", 3))
    },
    {"c": 0.5},
)
ROW = {
    "setup": None,
    "moves": ["a", "b"],
    "values": [None, 0.5],
    "random": [True, False],
    "first_ply": 1,
}
GAMES = pa.Table.from_pylist([ROW | {"result": -1}] * 50)


@pytest.fixture
def folder():
    return Folder.local("é x")


def test_a_file_with_several_nets_round_trips(folder):
    folder.write("net", NET.encode())
    again = NetFile.read(folder, "net")
    assert (again.id, again.game, again.encoder, again.search) == (
        NET.id,
        GAME,
        ENCODER,
        {"c": 0.5},
    )
    assert (again.nets["b"]["weight"] == NET.nets["b"]["weight"]).all()
    assert again.encode() == NET.encode()


@given(st.integers(0, len(NET.encode()) - 1), st.integers(0, 7), st.booleans())
def test_damage_to_a_net_is_noticed(index, bit, truncate):
    data = bytearray(NET.encode())
    data[index] ^= 1 << bit
    with pytest.raises(UserError, match=r"^source "):
        decode_tensors(bytes(data[:index] if truncate else data), "net", "source")


def test_foreign_and_newer_files_are_refused_by_name():
    with pytest.raises(UserError, match="not a pocketzero net"):
        decode_tensors(save({"x": np.zeros(1)}), "net", "source")
    with pytest.raises(UserError, match="net format 3"):
        decode_tensors(encode_tensors({"kind": "net", "format": 3}, {}), "net", "source")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"game": Fingerprint("connect4", "")}, "is for the game connect4, not oware"),
        ({"game": Fingerprint("oware", "old")}, "rules of oware changed"),
        ({"encoder": Fingerprint("one_hot", "old")}, "input set one_hot changed"),
        ({"encoder": Fingerprint("other", "")}, "no input set 'other'"),
    ],
)
def test_a_net_for_something_else_is_refused(change, message):
    game, folder = find_game("oware"), Folder.local(".")
    folder.write("net", replace(random_player(game, "one_hot", [16]).net, **change).encode())
    with pytest.raises(UserError, match=message):
        open_net(game, folder, "net")


def test_shards_round_trip_and_are_checked():
    data = encode_shard(GAMES, GAME, "id")
    games, rules = decode_shard(Shard(0, "shard", data))
    assert (games.to_pylist()[0], rules) == (ROW | {"result": -1, "net": "id"}, GAME)
    with pytest.raises(UserError, match="shard is damaged"):
        decode_shard(Shard(0, "shard", data[:-20]))


def test_a_shard_is_plain_parquet():
    Folder.local(".").write("shard", encode_shard(GAMES, GAME, "id"))
    assert pq.read_table("shard")["moves"][0].as_py() == ["a", "b"]
    assert json.loads(pq.read_schema("shard").metadata[b"pocketzero"])["format"] == 1


def test_pruning_takes_the_oldest_shards_and_spares_the_window(folder):
    store = ShardStore(folder)
    for number in range(6):
        store.publish(bytes([number]) * 100)
    store.prune(end=4, room=450)
    assert [shard.data[0] for shard in ShardStore(folder).before(6)] == [5, 4, 3, 2]
    store.prune(end=4, room=0)
    assert (ShardStore(folder).since(0, 9), ShardStore(folder).end) == ([4, 5], 6)


def test_a_shard_is_handed_on_only_after_those_before_it(folder, monkeypatch):
    store = ShardStore(folder)
    write = type(folder).write

    def overtaken(self, name, data):
        if data == b"slow":
            store.publish(b"quick")
            assert (store.end, store.since(0, 9)) == (0, [])
        write(self, name, data)

    monkeypatch.setattr(type(folder), "write", overtaken)
    store.publish(b"slow")
    assert [store.read(number).data for number in store.since(0, 9)] == [b"slow", b"quick"]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    folder = Folder.local(".")
    folder.write("file", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        folder.write("file", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]
