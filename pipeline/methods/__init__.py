"""The learning methods. Each other module here is one, under the name that `method=` takes.

A module defines `METHOD`, a subclass of `base.Method`, and is found by its name alone.
"""

import pkgutil
from importlib import import_module

from pocketzero.conf.schema import Config
from pocketzero.engine.definition.game import Game
from pocketzero.errors import UserError
from pocketzero.pipeline.methods.base import Method


def method_names() -> list[str]:
    """List the methods, the default first."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "base"]
    return sorted(names, key=lambda name: name != Config().method)


def find_method(game: Game, config: Config) -> Method:
    if config.method not in method_names():
        raise UserError(f"method needs one of {', '.join(method_names())}, not '{config.method}'.")
    method: Method = import_module(f"{__name__}.{config.method}").METHOD(game, config)
    return method
