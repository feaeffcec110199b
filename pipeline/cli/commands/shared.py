"""What several commands do alike."""

import json
import signal
import sys
from argparse import Namespace
from typing import Any

from pocketzero.passwords import without_passwords

RESULTS = {1: "seat 0 won", 0: "a draw", -1: "seat 1 won"}


def clean_up_on_signals() -> None:
    """Treat SIGTERM and SIGHUP as Ctrl-C, so that no program is left running.

    A signal that is ignored stays ignored, so `nohup` keeps its effect.
    """
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def stop_at_once_on_interrupt() -> None:
    """Let Ctrl-C kill the process. Python's own handler would wait for the engine to return."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def emit(arguments: Namespace, record: dict[str, Any], text: str) -> None:
    """Print the record as JSON with --json, and otherwise the text."""
    print(json.dumps(record) if arguments.json else text, flush=True)


def note(text: str) -> None:
    """Print text on standard error, with passwords hidden."""
    print(without_passwords(text), file=sys.stderr)
