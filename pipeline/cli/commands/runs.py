"""The commands that work in a run folder."""

import shlex
from argparse import Namespace
from datetime import datetime

from pocketzero.conf.axes import Choices
from pocketzero.conf.compose import key_of, literal, to_yaml
from pocketzero.conf.request import Request, ends, read_request
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.cli.commands.shared import clean_up_on_signals, note
from pocketzero.pipeline.cli.progress import Progress
from pocketzero.pipeline.plan.game_config import settings_of
from pocketzero.pipeline.plan.interpolation import resolved
from pocketzero.pipeline.plan.resolve import overrides_of_run
from pocketzero.pipeline.reporting.answers import conclusion


def train(arguments: Namespace) -> None:
    now = datetime.now()
    if not (request := _begin(arguments, now)):
        return
    if request.optuna:
        from pocketzero.pipeline.sweeps.search import run_search

        run_search(request, now, listener=Progress(), publish=print)
    elif request.axes:
        from pocketzero.pipeline.sweeps.sweep import run_sweep

        run_sweep(request, now, listener=Progress(), publish=print)
    else:
        from pocketzero.pipeline.training.train import train as train_run

        with Progress() as progress:
            folder = train_run(overrides_of_run(request, now), arguments.started, progress)
        print(conclusion(folder))


def distill(arguments: Namespace) -> None:
    now = datetime.now()
    if request := _begin(arguments, now):
        from pocketzero.pipeline.distillation.distill import distill as distill_run

        with Progress() as progress:
            folder = distill_run(overrides_of_run(request, now), progress)
        print(conclusion(folder))


def book(arguments: Namespace) -> None:
    now = datetime.now()
    if request := _begin(arguments, now):
        from pocketzero.pipeline.training.book import extend_book

        with Progress() as progress:
            folder = extend_book(overrides_of_run(request, now), arguments.started, progress)
        print(conclusion(folder))


def _begin(arguments: Namespace, now: datetime) -> Request | None:
    """Return the command's request. With --cfg, print its settings instead, and return None.

    If run.dir depends on the time, say how to continue, and keep that in `arguments.pinned`.
    """
    request = read_request(
        arguments.overrides, arguments.multirun, arguments.config_dir, arguments.config_name
    )
    overrides, timed = resolved(request.overrides(request.first_point()), now)
    if arguments.cfg:
        print(without_passwords(_heading(request) + to_yaml(settings_of(overrides))), end="")
        return None
    if "run.dir" in timed:
        arguments.pinned = [literal(one) for one in overrides if key_of(one) == "run.dir"]
        note(f"run.dir depends on the time. To continue later, add: {shlex.join(arguments.pinned)}")
    clean_up_on_signals()
    return request


def _heading(request: Request) -> str:
    """Return YAML comments that say what a sweep or a search varies."""
    if not request.axes:
        return ""
    lines = ["The settings below have the first value of each of these:"]
    for key, axis in request.axes.items():
        separator = ", " if isinstance(axis, Choices) else " to "
        lines.append(f"  {key}: {separator.join(ends(axis))}")
    return "".join(f"# {line}\n" for line in lines)
