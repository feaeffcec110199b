"""The format version of each kind of stored file, and the migrations from earlier ones.

Files stay as they are on the disk. Every reader passes what it has read through `upgraded`, so the
rest of the code knows only the present formats.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from pocketzero.errors import UserError


class Stored(NamedTuple):
    """The contents of a stored file, as a migration takes and returns them."""

    header: dict[str, Any]  # All of a JSON file.
    body: Any = None  # A shard's Arrow table, or the tensors of a net or a checkpoint.


def _declare_architecture(net: Stored) -> Stored:
    """Migrate a net from format 1, in which only its tensors' names told its kind, to format 2."""
    kind, first = ("value", "value") if "value.input_bias" in net.body else ("q", "seat0")
    biases = (net.body.get(f"{first}.{layer}_bias") for layer in ("input", "hidden"))
    hidden = [bias.shape[-1] for bias in biases if bias is not None and bias.ndim]
    return Stored(net.header | {"architecture": {"kind": kind, "hidden": hidden}}, net.body)


# For each kind, the steps from format 1 to 2, from 2 to 3, and so on. A new step is a new format.
MIGRATIONS: dict[str, list[Callable[[Stored], Stored]]] = {
    "shard": [],
    "net": [_declare_architecture],
    "checkpoint": [],
    "run": [],
    "sweep": [],
    "book": [],
}


def present_format(kind: str) -> int:
    return 1 + len(MIGRATIONS[kind])


def stamp(kind: str, **facts: Any) -> dict[str, Any]:
    """Return a file's header: its kind, the present format version, and `facts`."""
    return {"kind": kind, "format": present_format(kind), **facts}


def require_readable(header: Any, kind: str, source: str) -> None:
    """Raise UserError unless the header is of this kind, in a format that this release reads."""
    version = header.get("format") if isinstance(header, dict) else None
    if type(version) is not int or version < 1 or header.get("kind") != kind:
        raise UserError(f"{source} is not a pocketzero {kind}.")
    if version > present_format(kind):
        raise UserError(
            f"{source} has {kind} format {version}, and this release reads up to format "
            f"{present_format(kind)}. Upgrade pocketzero."
        )


def upgraded(kind: str, source: str, header: Any, body: Any = None) -> Stored:
    """Return what a file of any released format holds, in the present format."""
    require_readable(header, kind, source)
    stored = Stored(header, body)
    for migrate in MIGRATIONS[kind][header["format"] - 1 :]:
        stored = migrate(stored)
    return Stored(stored.header | stamp(kind), stored.body)
