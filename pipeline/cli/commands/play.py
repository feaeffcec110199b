"""The `play` command."""

from argparse import Namespace
from pathlib import Path

from pocketzero.engine.definition.game import find_game, game_names
from pocketzero.engine.definition.text import read_text
from pocketzero.errors import UserError
from pocketzero.pipeline.cli.commands.shared import note
from pocketzero.web.server import create_app, listen, serve
from pocketzero.web.table import Table

LARGEST_LOG = 32_000_000  # Bytes.


def play(arguments: Namespace) -> None:
    if arguments.player and not arguments.game:
        raise UserError("--player needs a game.")
    tables = [Table(find_game(arguments.game), arguments.player)] if arguments.game else []
    others = (name for name in game_names() if name not in [table.game.name for table in tables])
    tables += [Table(find_game(name)) for name in others]
    log = _read_log(arguments.open) if arguments.open else None
    with listen(arguments.port) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        note("Open that address in a browser. Ctrl-C stops the page.")
        serve(create_app(tables, log), listener)


def _read_log(path: Path) -> str:
    """Return a log's raw text. The page finds the games in it, as it does in pasted text."""
    with path.open("rb") as file:
        return read_text(file, path, LARGEST_LOG, strict=False)
