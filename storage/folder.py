"""A folder in which each file appears whole or not at all."""

import json
import os
import uuid
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from pyarrow import fs

from pocketzero import UserError


@dataclass(frozen=True)
class Folder:
    system: fs.FileSystem
    path: str

    @staticmethod
    def local(path: str | Path) -> "Folder":
        return Folder(fs.LocalFileSystem(), str(Path(path).expanduser().absolute()))

    def at(self, name: str) -> str:
        return f"{self.path}/{name}"

    def has(self, name: str) -> bool:
        return bool(self.system.get_file_info(self.at(name)).type != fs.FileType.NotFound)

    def size(self, name: str) -> int:
        return int(self.system.get_file_info(self.at(name)).size)

    def names(self, subfolder: str = "") -> list[str]:
        """What a subfolder holds, in order and less hidden files, as paths within this folder."""
        found = self.system.get_file_info(fs.FileSelector(self.at(subfolder), allow_not_found=True))
        names = (info.base_name for info in found if not info.base_name.startswith("."))
        return sorted(str(PurePosixPath(subfolder, name)) for name in names)

    def read(self, name: str) -> bytes:
        with self.system.open_input_file(self.at(name)) as file:
            return bytes(file.read())

    def write(self, name: str, data: bytes) -> None:
        target = PurePosixPath(self.at(name))
        if not isinstance(self.system, fs.LocalFileSystem):
            # An object store shows an object only once it is closed.
            with self.system.open_output_stream(str(target), compression=None) as stream:
                stream.write(data)
            return
        self.system.create_dir(str(target.parent))
        partial = Path(target.with_name(f".{uuid.uuid4().hex}.partial"))
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        self.system.delete_file(self.at(name))

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(self.read(name))
        except ValueError as error:
            raise UserError(f"{self.at(name)} is damaged: {error}.") from error

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, json.dumps(value, indent=1, allow_nan=False).encode() + b"\n")
