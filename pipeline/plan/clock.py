"""The time that a run has used."""

import contextlib
import threading

from pocketzero.awake import awake
from pocketzero.errors import UserError
from pocketzero.storage import run
from pocketzero.storage.folder import Folder

SAVE_EVERY = 3.0  # Seconds between two saves of the clock.
LAST_SAVE = 1.0  # Seconds to wait for the final save on exit.


class RunClock:
    """The run's wall time over all restarts, less any time asleep or suspended."""

    def __init__(self, folder: Folder, started: float) -> None:
        before = folder.read_json(run.CLOCK)["seconds"] if folder.has(run.CLOCK) else 0
        self._folder = folder
        self._origin = started - float(before)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_saving, daemon=True)

    def __call__(self) -> float:
        return awake() - self._origin

    def __enter__(self) -> RunClock:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(LAST_SAVE)

    def _keep_saving(self) -> None:
        stopping = False
        while not stopping:
            stopping = self._stop.wait(SAVE_EVERY)
            with contextlib.suppress(OSError, UserError):  # The loop's own writes report these.
                self._folder.write_json(run.CLOCK, {"seconds": self()})
