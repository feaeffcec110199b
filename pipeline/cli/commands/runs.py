"""The commands that work in a run folder."""

from argparse import Namespace

from pocketzero.conf.compose import configure, to_yaml
from pocketzero.conf.experiments import expand_experiment
from pocketzero.engine.definition.game import find_game
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.cli.commands.shared import clean_up_on_signals
from pocketzero.pipeline.cli.progress import Progress
from pocketzero.pipeline.plan.game_config import configure_for
from pocketzero.pipeline.reporting.answers import conclusion


def train(arguments: Namespace) -> None:
    if _listed_settings(arguments):
        return
    clean_up_on_signals()
    experiment = expand_experiment(arguments.overrides)
    if experiment or arguments.multirun:
        from pocketzero.pipeline.sweeps.sweep import sweep

        sweep(experiment or arguments.overrides, listener=Progress(), publish=print)
    else:
        from pocketzero.pipeline.training.train import train as train_run

        with Progress() as progress:
            folder = train_run(arguments.overrides, arguments.started, progress)
        print(conclusion(folder))


def distill(arguments: Namespace) -> None:
    if not _listed_settings(arguments):
        from pocketzero.pipeline.distillation.distill import distill as distill_run

        clean_up_on_signals()
        with Progress() as progress:
            folder = distill_run(arguments.overrides, progress)
        print(conclusion(folder))


def book(arguments: Namespace) -> None:
    if not _listed_settings(arguments):
        from pocketzero.pipeline.training.book import extend_book

        clean_up_on_signals()
        with Progress() as progress:
            folder = extend_book(arguments.overrides, arguments.started, progress)
        print(conclusion(folder))


def _listed_settings(arguments: Namespace) -> bool:
    """Print all settings if --settings was given, and return whether it was."""
    if arguments.settings:
        config = configure(arguments.overrides)
        if config.game:
            config = configure_for(find_game(config.game), arguments.overrides)
        print(without_passwords(to_yaml(config)), end="")
    return bool(arguments.settings)
