"""The error that a user can put right, and help with its messages."""

from collections.abc import Iterable
from difflib import get_close_matches

from pocketzero.passwords import without_passwords


class UserError(Exception):
    """Something that the user can put right. The command line shows it without a traceback."""

    def __str__(self) -> str:
        return without_passwords(super().__str__())


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence to add to a message if one of the known words is close, or else nothing."""
    close = get_close_matches(word.lower(), known, n=1)
    return f" Did you mean {close[0]}?" if close else ""
