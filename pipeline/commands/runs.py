"""The commands that make a bot."""

from argparse import Namespace

from pocketzero import UserError, user_path
from pocketzero.arena.lookup import find_net_player
from pocketzero.conf.compose import configure, to_yaml
from pocketzero.conf.experiments import expand_experiment
from pocketzero.engine.game import find_game
from pocketzero.engine.text import read_code
from pocketzero.export.output import is_standard_output, require_a_bots_name, write_bot
from pocketzero.export.rounding import fitted
from pocketzero.export.size import characters, describe_characters, utf16_length
from pocketzero.export.source import SIGNATURE, bot_source
from pocketzero.export.verify import require_bot, verified_source
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.commands.shared import clean_up_on_signals, note
from pocketzero.pipeline.conclusion import conclusion
from pocketzero.pipeline.game_config import configure_for
from pocketzero.pipeline.progress import Progress
from pocketzero.storage import run


def train(arguments: Namespace) -> None:
    if _listed_settings(arguments):
        return
    clean_up_on_signals()
    if (experiment := expand_experiment(arguments.overrides)) or arguments.multirun:
        from pocketzero.pipeline.sweep import sweep

        sweep(experiment or arguments.overrides, listener=Progress(), publish=print)
    else:
        from pocketzero.pipeline.train import train as train_run

        with Progress() as progress:
            folder = train_run(arguments.overrides, arguments.started, progress)
        print(conclusion(folder))


def distill(arguments: Namespace) -> None:
    if not _listed_settings(arguments):
        from pocketzero.pipeline.distill import distill as distill_run

        clean_up_on_signals()
        with Progress() as progress:
            folder = distill_run(arguments.overrides, progress)
        print(conclusion(folder))


def export(arguments: Namespace) -> None:
    require_a_bots_name(target := user_path(arguments.output or run.BOT))
    require_bot(game := find_game(arguments.game))
    player = find_net_player(game, arguments.player)
    require_bot(game, player.net.has_brains)
    if not arguments.output and target.exists() and not read_code(target).startswith(SIGNATURE):
        raise UserError(f"pocketzero did not make {target}, so it stays. Name a file with -o.")
    note(f"Exporting {player.label}")
    limit = arguments.limit or configure_for(game).export.limit
    if (fit := fitted(player, limit)) and fit.player is not player:
        note(
            f"As it is stored, its bot would have {utf16_length(bot_source(player)):,} characters. "
            f"So it holds a copy that is rounded a little harder, with id {fit.player.net.id}. "
            f"Its values, from -1 to 1, differ by {fit.error:.5f} on average."
        )
        player = fit.player
    source = verified_source(player, limit)
    report = note if is_standard_output(target) else print
    write_bot(target, source)
    report(f"{target}: {utf16_length(source):,} of {limit:,} characters, verified")
    report(describe_characters(characters(player)))


def _listed_settings(arguments: Namespace) -> bool:
    if arguments.settings:
        config = configure(arguments.overrides)
        if config.game:
            config = configure_for(find_game(config.game), arguments.overrides)
        print(without_passwords(to_yaml(config)), end="")
    return bool(arguments.settings)
