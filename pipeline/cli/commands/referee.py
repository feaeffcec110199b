"""The `referee` command. League tools start it for every game, so it imports little."""

import json
import re
import secrets
import sys
from argparse import Namespace
from contextlib import nullcontext, suppress
from pathlib import Path

from pocketzero.arena.programs import split_command
from pocketzero.arena.referee import referee_game
from pocketzero.engine.definition.game import find_game
from pocketzero.errors import UserError
from pocketzero.pipeline.cli.commands.shared import clean_up_on_signals, note


def referee(arguments: Namespace) -> None:
    clean_up_on_signals()
    game = find_game(arguments.game)
    seed = _seed(arguments)
    commands = [split_command(text) for text in (arguments.p1, arguments.p2)]
    if arguments.log:
        _require_a_logs_place(arguments.log)
    with arguments.log.open("w", encoding="ascii") if arguments.log else nullcontext() as file:
        log = referee_game(game, commands, seed)
        if file:
            print(json.dumps(log), file=file)
    if log["forfeit"] and sys.stderr.isatty():  # League tools take any text there for a failure.
        note("Seat {seat} forfeits. {reason}".format(**log["forfeit"]))
    print(*log["scores"].values(), f"seed={seed}", sep="\n")


def _require_a_logs_place(path: Path) -> None:
    """Raise UserError if the path holds anything but an earlier log.

    League tools use one name again and again, so an earlier log may be replaced.
    """
    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if "scores" in json.loads(path.read_bytes()):
            return
    raise UserError(f"{path} is no referee's log, so it stays. Give -l another name.")


def _seed(arguments: Namespace) -> int:
    """Return the seed from -seed or -d seed=N, or else a random one.

    The league tools' other parameters, such as a league, mean nothing in these games.
    """
    given = re.findall(r"\bseed=(\S*)", " ".join(arguments.d))
    text = arguments.seed or next(iter(given), None)
    if text is None:
        return secrets.randbits(63)
    if not re.fullmatch(r"-?[0-9]{1,19}", text) or not -(2**63) <= int(text) < 2**63:
        raise UserError(f"The seed must be a whole number of 64 bits, not '{text[:40]}'.")
    return int(text)
