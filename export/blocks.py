"""Drop the blocks of C++ that are only for training or checking, and keep what a book needs."""

import re
from collections.abc import Callable

from pocketzero.export.prune import without_unused_functions, words_in
from pocketzero.export.shrink import tokenise

FOR_TRAINING, FOR_CHECKING = "#ifndef POCKETZERO_BOT", "#ifdef POCKETZERO_CHECK"
SILENCER = tokenise("[[maybe_unused]]")  # It only silences warnings, which a bot can spare.
IMAGE_MEMBERS = {"image", "symmetries"}


def for_bots(source: str, keeps: Callable[[list[str]], bool] = lambda _: False) -> list[str]:
    """Return the tokens of `source`, less its blocks for checking and for training.

    A block for training stays if `keeps` accepts its tokens. A block with an #else always stays:
    POCKETZERO_BOT is never defined, so the bot takes the branch that training uses.
    """
    kept: list[str] = []
    blocks: list[tuple[int, str]] = []  # Where each open #if began, and its directive.
    for token in tokenise(source):
        directive = re.sub(r"^# ?", "#", token)
        if directive.startswith("#if"):
            blocks.append((len(kept), directive))
        elif directive.startswith("#el") and blocks:
            blocks[-1] = blocks[-1][0], directive
        elif directive == "#endif" and blocks:
            start, opening = blocks.pop()
            if opening in (FOR_TRAINING, FOR_CHECKING):
                inside = kept[start + 1 :]
                kept[start:] = inside if opening == FOR_TRAINING and keeps(inside) else []
                continue
        if directive != "#pragma once":
            kept.append(token)
        if kept[-len(SILENCER) :] == SILENCER:
            del kept[-len(SILENCER) :]
    return kept


def with_images(header: str) -> list[str]:
    """Return a game's tokens for bots, with its `image` and whatever that may use.

    A block for training stays if it shares a name with the code that is kept from such blocks.
    """
    for_play = words_in(for_bots(header))
    wanted = set(IMAGE_MEMBERS)

    def is_wanted(block: list[str]) -> bool:
        return bool(wanted.intersection(block)) or any(token.startswith("#") for token in block)

    while True:
        tokens = without_unused_functions(for_bots(header, is_wanted), [*for_play, "image"])
        names = set(filter(str.isidentifier, words_in(tokens))) - set(for_play)
        if names <= wanted:
            return tokens
        wanted |= names
