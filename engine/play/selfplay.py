"""Self-play's settings on their way into the engine, and its games on their way out."""

import mmap
from collections.abc import Callable
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int64,
    c_uint64,
    c_void_p,
    string_at,
)
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from pocketzero.engine.native.faults import located, position_line

_UNFINISHED = 2  # The engine's result for a game that stopped before its end.
TRACE_BYTES = 2**16  # As in include/pocketzero/selfplay.hpp.


@dataclass(frozen=True)
class SelfPlayStyle:
    """How self-play searches and explores. include/pocketzero/selfplay.hpp explains the fields."""

    evals: int
    opening_plies: int
    temperature: float
    side_games: float
    side_plies: int
    against_random: bool = False
    trace: Path | None = None  # A file of TRACE_BYTES, so that the trace outlives a crash.
    starts: tuple[tuple[str, tuple[str, ...]], ...] = ()  # Each one's setup and legal moves.
    start_share: float = 0


class _Style(Structure):
    _fields_ = (
        ("evals", c_int64),
        ("opening_plies", c_int),
        ("temperature", c_float),
        ("side_games", c_float),
        ("side_plies", c_int),
        ("against_random", c_bool),
        ("trace", c_void_p),
        ("starts", POINTER(c_char_p)),
        ("start_count", c_int),
        ("start_share", c_float),
    )


_Emit = CFUNCTYPE(None, c_void_p, c_int64)
PLAY_ARGUMENTS = (POINTER(_Style), c_uint64, c_int64, c_double, _Emit)


def record_games(
    play: Callable[..., None], style: SelfPlayStyle, seed: int, positions: int, seconds: float
) -> pa.Table:
    """Play whole games until `positions` or `seconds` is reached. Return a shard's columns."""
    columns: list[bytes] = []
    emit = _Emit(lambda address, size: columns.append(string_at(address, size)))
    trace = _trace_memory(style.trace)
    starts = ["\n".join([setup, *moves, ""]).encode() for setup, moves in style.starts]
    settings = vars(style) | {
        "trace": np.frombuffer(trace, np.uint8).ctypes.data,
        "starts": (c_char_p * len(starts))(*starts),
        "start_count": len(starts),
    }
    with located(lambda: traced_position(trace[:])):
        play(_Style(**settings), seed, positions, seconds, emit)
    return _table(*columns)


def traced_position(trace: bytes) -> str:
    """Return the position that self-play had reached, as a line of a positions file."""
    text = trace.partition(b"\0")[0].decode(errors="replace")
    setup, *moves = text.splitlines() or [""]
    return position_line(setup, moves)


def _trace_memory(path: Path | None) -> mmap.mmap:
    if not path:
        return mmap.mmap(-1, TRACE_BYTES)
    with path.open("r+b") as file:
        return mmap.mmap(file.fileno(), TRACE_BYTES)


def _table(*columns: bytes) -> pa.Table:
    setup_ends, setups, ends, first_plies, results, move_ends, moves, values, random = columns

    def strings(offsets: bytes, text: bytes) -> pa.Array:
        count = len(offsets) // 4 - 1  # The offsets are int32, and include both ends.
        return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(text))

    def per_game(items: pa.Array) -> pa.Array:
        return pa.ListArray.from_arrays(np.frombuffer(ends, np.int32), items)

    result = np.frombuffer(results, np.int8)
    value = np.frombuffer(values, np.float32)
    return pa.table(
        {
            "setup": strings(setup_ends, setups) if setups else pa.nulls(len(result), pa.string()),
            "moves": per_game(strings(move_ends, moves)),
            "values": per_game(pa.array(value, mask=np.isnan(value))),
            "random": per_game(pa.array(np.frombuffer(random, np.bool_))),
            "first_ply": np.frombuffer(first_plies, np.int32),
            "result": pa.array(result, mask=result == _UNFINISHED),
        }
    )
