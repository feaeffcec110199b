"""A function in a process of its own, which ends when this one does, however that happens."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from pocketzero import UserError


class Child:
    def __init__(self, label: str, function: Callable[..., object], *arguments: Any) -> None:
        """`label` starts the line that reports a user's mistake."""
        context = multiprocessing.get_context("spawn")
        self._process = context.Process(target=_main, args=(label, function, arguments))
        self._process.start()

    def status(self, seconds: float | None = 0) -> int | None:
        """Its exit status, if it ends within that time. A signal makes it negative."""
        self._process.join(seconds)
        return self._process.exitcode

    def interrupt(self) -> None:
        if self.status() is None:
            self._process.terminate()

    def stop(self, seconds: float = 0) -> None:
        """Kill it and its own children, unless it ends within that time."""
        if self.status(seconds) is None and (pid := self._process.pid):
            os.killpg(pid, signal.SIGKILL) if os.getpgid(pid) == pid else self._process.kill()
            self._process.join()


def _main(label: str, function: Callable[..., object], arguments: tuple[Any, ...]) -> None:
    os.setpgid(0, 0)
    threading.Thread(target=_follow_parent, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It may write to the terminal from its group.
    try:
        function(*arguments)
    except (UserError, OSError) as error:
        print(f"{label}: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGKILL)
