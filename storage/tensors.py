"""Named arrays with a header and a checksum, as a safetensors file."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from pocketzero.errors import UserError
from pocketzero.storage.formats import require_readable, upgraded

Tensors = Mapping[str, NDArray[Any]]


def checksum(header: Mapping[str, Any], tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(header, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.str} {list(tensor.shape)}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def encode_tensors(header: Mapping[str, Any], tensors: Tensors) -> bytes:
    # One metadata key, because safetensors writes several in a random order.
    signed = json.dumps({**header, "sha256": checksum(header, tensors)}, sort_keys=True)
    ordered = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    return save(ordered, {"pocketzero": signed})


def decode_tensors(data: bytes, kind: str, source: str) -> tuple[dict[str, Any], Tensors]:
    """Verify a file's checksum, and return its header and tensors in the present format."""
    try:
        tensors = load(data)
        table_size = int.from_bytes(data[:8], "little")
        table = json.loads(data[8 : 8 + table_size])
        header = json.loads((table.get("__metadata__") or {}).get("pocketzero", "null"))
    except (SafetensorError, ValueError, KeyError, RecursionError) as error:
        raise UserError(f"{source} is damaged, or is not a {kind} file: {error}.") from error
    require_readable(header, kind, source)
    if header.pop("sha256", None) != checksum(header, tensors):
        raise UserError(f"{source} is damaged: its contents do not match their checksum.")
    return upgraded(kind, source, header, tensors)
