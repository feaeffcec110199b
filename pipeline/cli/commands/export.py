"""The `export` command."""

from argparse import Namespace

from pocketzero.export.output import is_standard_output
from pocketzero.export.size import describe_characters
from pocketzero.pipeline.api.bots import export_bot
from pocketzero.pipeline.cli.commands.shared import note


def export(arguments: Namespace) -> None:
    path = arguments.output or None
    bot = export_bot(arguments.game, arguments.player, path, arguments.limit, arguments.net_only)
    report = note if is_standard_output(bot.path) else print
    report(f"{bot.path}: {bot.characters:,} of {bot.limit:,} characters, verified")
    report(describe_characters(bot.parts))
