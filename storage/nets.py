"""Net files: the integer layers of one or more nets, and what they are for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from pocketzero.errors import UserError
from pocketzero.storage.books import BookTree
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.formats import stamp
from pocketzero.storage.tensors import Tensors, checksum, decode_tensors, encode_tensors

Layers = Mapping[str, NDArray[Any]]
LARGEST = 500_000_000  # Bytes.


@dataclass(frozen=True)
class Architecture:
    """What a file declares its nets to be. arena/architectures.py says what each kind is."""

    kind: str
    hidden: list[int]  # The widths of the hidden layers.


@dataclass(frozen=True)
class Training:
    """A run that a net has learned in."""

    command: str
    commit: str | None  # Of pocketzero, where that is known.
    core_hours: float | None  # The cores that played, times the hours of its iterations.


@dataclass(frozen=True, eq=False)
class NetFile:
    game: Fingerprint
    encoder: Fingerprint
    architecture: Architecture
    nets: Mapping[str, Layers]  # By the names that its kind gives them.
    search: Mapping[str, float]  # The constants that were chosen for it, if not the game's own.
    book: tuple[BookTree, ...] = ()  # The opening book that its player and its bot follow.
    trainings: tuple[Training, ...] = ()  # The oldest first.

    @cached_property
    def id(self) -> str:
        """Return a short checksum of the tensors alone, which identifies the weights."""
        return checksum({}, self._tensors())[:12]

    @property
    def layers(self) -> Layers:
        """Return the tensors of the one net of the kind `value`."""
        return self.nets["value"]

    def encode(self) -> bytes:
        shapes = {
            net: {name: list(tensor.shape) for name, tensor in layers.items()}
            for net, layers in self.nets.items()
        }
        header = stamp(
            "net",
            game=self.game.facts(),
            encoder=self.encoder.facts(),
            architecture=asdict(self.architecture),
            shapes=shapes,
            search=dict(self.search),
        )
        if self.book:
            header["book"] = [tree._asdict() for tree in self.book]
        if self.trainings:
            header["trainings"] = [asdict(training) for training in self.trainings]
        return encode_tensors(header, self._tensors())

    @staticmethod
    def read(folder: Folder, name: str) -> "NetFile":
        source = folder.at(name)
        if folder.size(name) > LARGEST:
            raise UserError(f"{source} has more than the {LARGEST:,} bytes that a net can have.")
        header, tensors = decode_tensors(folder.read(name), "net", source)
        try:
            nets = {
                net: {name: tensors[f"{net}.{name}"] for name in shapes}
                for net, shapes in header["shapes"].items()
            }
            game = Fingerprint.read(header["game"])
            encoder = Fingerprint.read(header["encoder"])
            declared = header["architecture"]
            architecture = Architecture(str(declared["kind"]), list(declared["hidden"]))
            search = {key: float(value) for key, value in header["search"].items()}
            book = tuple(map(BookTree.read, header.get("book", [])))
            trainings = tuple(Training(**facts) for facts in header.get("trainings", []))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise UserError(f"{source} has a header that cannot be read: {error!r}.") from error
        return NetFile(game, encoder, architecture, nets, search, book, trainings)

    def _tensors(self) -> Tensors:
        return {
            f"{net}.{name}": tensor
            for net, layers in self.nets.items()
            for name, tensor in layers.items()
        }
