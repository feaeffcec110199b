"""The `play` command."""

from argparse import Namespace
from pathlib import Path

from pocketzero.engine.definition.game import find_game, game_names
from pocketzero.errors import UserError
from pocketzero.pipeline.cli.commands.shared import note
from pocketzero.web.guard import LARGEST_LOG
from pocketzero.web.logs.shelf import Shelf
from pocketzero.web.server import create_app, listen, serve
from pocketzero.web.table import Table


def play(arguments: Namespace) -> None:
    if arguments.player and not arguments.game:
        raise UserError("--player needs a game.")
    tables = [Table(find_game(arguments.game), arguments.player)] if arguments.game else []
    others = (name for name in game_names() if name not in [table.game.name for table in tables])
    tables += [Table(find_game(name)) for name in others]
    shelf = Shelf()
    start = {
        "game": tables[0].game.name if arguments.game else None,
        "log": _open_log(shelf, arguments.open) if arguments.open else None,
    }
    with listen(arguments.port) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        note("Open that address in a browser. Ctrl-C stops the page.")
        serve(create_app(tables, shelf, start), listener)


def _open_log(shelf: Shelf, path: Path) -> str:
    with path.open("rb") as file:
        return shelf.add(file.read(LARGEST_LOG + 1), str(path))
