"""What several commands do alike."""

import json
import signal
import sys
from argparse import Namespace
from typing import Any

from pocketzero.engine.game import Game
from pocketzero.engine.player import Limit
from pocketzero.passwords import without_passwords


def clean_up_on_signals() -> None:
    """They count as Ctrl-C, so that no program is left running. `nohup` keeps its effect."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def stop_at_once_on_interrupt() -> None:
    """Python's own handler would wait for the engine's call to return."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def limit_of(arguments: Namespace, game: Game) -> Limit:
    """By default, as long as a bot thinks in the arena."""
    if arguments.evals:
        return Limit(evals=arguments.evals)
    return Limit(ms=arguments.ms or game.clock.thinking_ms)


def emit(arguments: Namespace, record: dict[str, Any], text: str) -> None:
    print(json.dumps(record) if arguments.json else text, flush=True)


def note(text: str) -> None:
    print(without_passwords(text), file=sys.stderr)
