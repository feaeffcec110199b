"""Keep what a command reports, and how it ends, in a log in its folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from pocketzero.passwords import without_passwords
from pocketzero.pipeline.reporting.events import Event, Listener, Stage
from pocketzero.storage.folder import Folder
from pocketzero.storage.log import Log


class Logbook(logging.Handler):
    """A listener that writes events down and passes them on. It keeps log records too."""

    def __init__(self, log: Log, listener: Listener) -> None:
        super().__init__()
        self._log, self._listener = log, listener

    def __call__(self, event: Event) -> None:
        if not (isinstance(event, Stage) and event.minor):
            self.write(str(event))
        self._listener(event)

    def emit(self, record: logging.LogRecord) -> None:
        self.write(record.getMessage())

    def write(self, text: str) -> None:
        """Add text to the log alone."""
        self._log.add(without_passwords(text))


@contextmanager
def logbook(folder: Folder, name: str, listener: Listener) -> Iterator[Logbook]:
    """Yield a Logbook that writes to `name` in the folder, and log a failure or an interruption."""
    logger = logging.getLogger("pocketzero")
    with Log(folder, name) as log:
        book = Logbook(log, listener)
        logger.addHandler(book)
        try:
            yield book
        except KeyboardInterrupt:
            book.write("Stopped.")
            raise
        except Exception as error:
            book.write(f"Failed: {error}")
            raise
        finally:
            logger.removeHandler(book)
