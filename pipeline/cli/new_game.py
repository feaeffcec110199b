"""The `new-game` command: a small working game to start from."""

import re
from pathlib import Path

from pocketzero.engine.definition.game import BUILT_IN, game_names
from pocketzero.errors import UserError

TEMPLATE = BUILT_IN.with_name("template")
ADVICE = """\
Wrote {name}.hpp and {name}.yaml: a small game that works. Replace its rules with yours.

In scope are games of two players who take turns and see everything, with chance only in the
setup. A side may move several times in a row. Simultaneous moves, hidden information, dice and
more players are out of scope.

    pocketzero check-game {name}.hpp
    pocketzero train game={name}.hpp minutes=2"""


def new_game(name: str) -> str:
    """Write the game's two files into the current folder, and return advice on what to do next."""
    if not re.fullmatch(r"\w[\w-]*", name):
        raise UserError(f"'{name}' cannot name a game. Use letters, digits, _ and -.")
    if name.lower() in game_names():
        raise UserError(f"{name} is a built-in game. Choose another name.")
    targets = [Path(name + ending) for ending in (".hpp", ".yaml")]
    for target in targets:
        if target.exists() or target.is_symlink():
            raise UserError(f"{target} exists already. Choose another name.")
    for target in targets:
        with target.open("xb") as file:
            file.write((TEMPLATE / f"game{target.suffix}").read_bytes())
    return ADVICE.format(name=name)
