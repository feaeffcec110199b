"""A command's log in its run folder."""

import contextlib
import queue
import threading
import time

from pocketzero.errors import UserError
from pocketzero.storage.folder import Folder, LocalFolder

LAST_WRITE = 3.0  # Seconds that closing a log waits for its last write.


class Log:
    """A log file that a thread of its own writes, so a slow or full store never stalls the run."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self._name = folder, name
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> "Log":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._lines.put(None)
        self._thread.join(LAST_WRITE)

    def add(self, text: str) -> None:
        stamp = time.strftime("%Y-%m-%d %H:%M:%S")
        self._lines.put("".join(f"{stamp}  {line}\n" for line in text.splitlines()))

    def _serve(self) -> None:
        unwritten = ""
        is_first = True
        is_open = True
        while is_open:
            lines = [self._lines.get()]
            while not self._lines.empty():
                lines.append(self._lines.get())
            is_open = None not in lines
            unwritten += "".join(filter(None, lines))
            with contextlib.suppress(OSError, UserError):  # The run's own writes report these.
                self._append(unwritten.encode(errors="replace"), is_first)
                unwritten = ""
                is_first = False

    def _append(self, data: bytes, is_first: bool) -> None:
        """Append to the log file.

        The first write makes a new file, so that a link to another run's log is not followed.
        """
        folder, name = self._folder, self._name
        if not data:
            return
        if is_first or not isinstance(folder, LocalFolder):  # An object on S3 cannot grow.
            earlier = folder.read(name) if folder.has(name) else b""
            folder.write(name, earlier + data)
        else:
            with open(folder.at(name), "ab") as file:  # noqa: PTH123
                file.write(data)
