"""Check what a caller gives, so that a mistake is a UserError which names the argument."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real

from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.play.searcher import Limit
from pocketzero.errors import UserError

Name = str | os.PathLike[str]

# The lowest and the highest value of each number. The command line takes the same.
RANGES: dict[str, tuple[float, float]] = {
    "games": (1, 10**7),
    "evals": (1, 10**12),
    "ms": (0.001, 10**9),
    "cores": (1, 4096),
    "threads": (1, 256),
    "limit": (1, 10**12),
    "odds": (0.001, 1000),
    "elo": (-800, 800),
    "seed": (-(2**64), 2**64),
}


def load_game(game: Game | Name) -> Game:
    """Return a built-in game by its name, or your own by the path of its header."""
    if isinstance(game, Game):
        return game
    with file_errors():
        return find_game(text_of(game, "game"))


def text_of(value: object, name: str) -> str:
    """Return text or a path as a string. Raise UserError, naming the argument, for all else."""
    if not isinstance(value, str | os.PathLike):
        raise UserError(f"{name} needs text or a path, not {value!r}.")
    return str(os.fspath(value))


def whole_number(value: object, name: str) -> int:
    """Return the value as an int. Raise UserError unless it is one within RANGES[name]."""
    if not isinstance(value, Integral):
        raise _out_of_range(value, name, "a whole number")
    number(value, name, "a whole number")
    return int(value)


def number(value: object, name: str, kind: str = "a number") -> float:
    """Return the value as a float. Raise UserError unless it is a number within RANGES[name]."""
    low, high = RANGES[name]
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise _out_of_range(value, name, kind)
    return float(value)


def limit_of(game: Game, ms: float | None, evals: int | None) -> Limit:
    """Return what a move may cost. By default, it is as long as a bot thinks in the arena."""
    if ms is not None and evals is not None:
        raise UserError("Give ms or evals, not both.")
    if evals is not None:
        return Limit(evals=whole_number(evals, "evals"))
    return Limit(ms=game.clock.thinking_ms if ms is None else number(ms, "ms"))


@contextmanager
def file_errors() -> Iterator[None]:
    """Turn an OSError, such as from a file that cannot be read or written, into a UserError."""
    try:
        yield
    except OSError as error:
        raise UserError(str(error)) from error


def _out_of_range(value: object, name: str, kind: str) -> UserError:
    low, high = RANGES[name]
    return UserError(f"{name} needs {kind} from {low:,} to {high:,}, not {value!r}.")
