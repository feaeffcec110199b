"""The command line. A command parses its arguments, calls the API or the pipeline, and prints."""

import argparse
import logging
import os
import shlex
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from importlib import import_module

from pocketzero.awake import awake
from pocketzero.collector import collect_seldom
from pocketzero.errors import UserError
from pocketzero.interrupts import repeat_lost_interrupts
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.cli.grammar import make_parser
from pocketzero.pipeline.cli.output import lasting_output
from pocketzero.pipeline.cli.waiting import lines_for_waits, sign_of_waits

# The module under commands/ that has each command's function, so that only that one is imported.
MODULES = {
    "train": "runs",
    "distill": "runs",
    "book": "runs",
    "export": "export",
    "match": "match",
    "referee": "referee",
    "play": "play",
    "analyse": "positions",
    "review": "review",
    "inputs": "positions",
    "perft": "positions",
    "bench": "games",
    "games": "games",
    "new-game": "games",
    "check-game": "games",
    "ui": "ui",
}
RUN_COMMANDS = ("train", "distill", "book")  # They take settings, and work in a run folder.
SERVERS = ("play", "ui")


def _unknown(command: str, word: str) -> UserError:
    if command in RUN_COMMANDS:
        form = "settings such as game=oware, and --settings lists them"
    else:
        form = f"the options that `pocketzero {command} --help` lists"
    return UserError(f"{command} does not take '{word}'. It takes {form}.")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _complain(record.getMessage())


def _complain(text: str) -> None:
    print(without_passwords(text), file=sys.stderr, flush=True)


def _end_after_a_hang(fault: UserError) -> None:
    """End the process and what it has started. Nothing else stops the thread that hangs."""
    from pocketzero.actors.child import kill_descendants

    with suppress(OSError):
        print(f"pocketzero: {fault}", file=sys.__stderr__, flush=True)
    kill_descendants(os.getpid())
    os._exit(2)


@cache
def _set_up_process() -> None:
    from pocketzero.engine.native.faults import on_hang

    collect_seldom()
    on_hang(_end_after_a_hang)
    repeat_lost_interrupts(signal.SIGINT)


@contextmanager
def _shown_messages() -> Iterator[None]:
    logger, handler = logging.getLogger("pocketzero"), _Messages()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def main(words: Sequence[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    arguments, rest = make_parser().parse_known_args(words, argparse.Namespace(started=awake()))
    makes_a_run = arguments.command in RUN_COMMANDS
    if makes_a_run:  # Options may stand among the settings, and argparse stops at the first.
        arguments.overrides = [*arguments.overrides, *(w for w in rest if not w.startswith("-"))]
        rest = [word for word in rest if word.startswith("-")]
    _set_up_process()
    output = lasting_output() if makes_a_run else nullcontext()
    with _shown_messages(), output, _signs(arguments.command, words):
        _run(arguments, rest, words)


def _signs(command: str, words: Sequence[str]) -> AbstractContextManager[None]:
    """Choose how a command shows that it waits. Of all commands, only a run tells a pipe."""
    if not sys.stderr.isatty():
        return lines_for_waits() if command in RUN_COMMANDS else nullcontext()
    if any(word.rpartition("=")[2] == "-" for word in words) and os.isatty(0):
        return nullcontext()  # The user may be typing its input.
    return sign_of_waits(until_output=command in SERVERS)


def _run(arguments: argparse.Namespace, rest: Sequence[str], words: Sequence[str]) -> None:
    try:
        if rest:
            raise _unknown(arguments.command, rest[0])
        module = import_module(f"{__name__}.commands.{MODULES[arguments.command]}")
        getattr(module, arguments.command.replace("-", "_"))(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # Such as from `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        _complain(f"pocketzero: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        advice = ""
        if arguments.command in ("train", "book"):
            again = map(without_passwords, [*words, *arguments.pinned])
            advice = f" To continue: pocketzero {shlex.join(again)}"
        _complain(f"\nStopped.{advice}")
        sys.exit(130)
