"""Keep the logs that were opened last, so that the page's address can name one."""

import hashlib
import threading
from dataclasses import dataclass, field
from io import BytesIO

from pocketzero.engine.definition.text import read_text
from pocketzero.engine.rules.logs import Log, parse_log
from pocketzero.errors import UserError
from pocketzero.web.guard import LARGEST_LOG
from pocketzero.web.logs.entries import Entry, entries_of
from pocketzero.web.table import Table

KEPT_LOGS = 8
KEPT_BYTES = 2 * LARGEST_LOG


@dataclass
class OpenLog:
    log: Log
    size: int  # Bytes.
    _entries: dict[Table, list[Entry]] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def entries(self, table: Table) -> list[Entry]:
        """Return the log's games that are, or may be, of the table's game."""
        with self._lock:
            if table not in self._entries:
                self._entries[table] = entries_of(table, self.log.games)
            return self._entries[table]


class Shelf:
    def __init__(self) -> None:
        self._logs: dict[str, OpenLog] = {}  # The oldest first.
        self._lock = threading.Lock()

    def add(self, data: bytes, name: str) -> str:
        """Read a log, and return its id. Equal logs have equal ids, also after a restart."""
        log = parse_log(read_text(BytesIO(data), name, LARGEST_LOG, strict=False), name)
        key = hashlib.sha256(data).hexdigest()[:12]
        with self._lock:
            logs = self._logs
            logs.pop(key, None)
            logs[key] = OpenLog(log, len(data))
            while len(logs) > KEPT_LOGS or sum(kept.size for kept in logs.values()) > KEPT_BYTES:
                del logs[next(iter(logs))]
        return key

    def __getitem__(self, key: str) -> OpenLog:
        if found := self._logs.get(key):
            return found
        raise UserError("The server no longer holds this log. Open it again to see its games.")
