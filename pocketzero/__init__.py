"""One command turns a board game into the strongest bot that fits in one source file.

This is the Python API, which docs/python.md describes. Each name is imported at its first use, so
that importing the package is quick.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING

from pocketzero.errors import UserError

if TYPE_CHECKING:
    from pocketzero.arena.results import MatchResult
    from pocketzero.arena.review import Mistake, Review
    from pocketzero.engine.definition.game import Game
    from pocketzero.pipeline.api.analysis import Analysis, analyse
    from pocketzero.pipeline.api.arguments import load_game
    from pocketzero.pipeline.api.bots import ExportedBot, export_bot
    from pocketzero.pipeline.api.matches import match
    from pocketzero.pipeline.api.reviews import review
    from pocketzero.pipeline.api.runs import Run, train
    from pocketzero.pipeline.reporting.events import Event, Iteration, Message, Stage

__all__ = [
    "Analysis",
    "Event",
    "ExportedBot",
    "Game",
    "Iteration",
    "MatchResult",
    "Message",
    "Mistake",
    "Review",
    "Run",
    "Stage",
    "UserError",
    "analyse",
    "export_bot",
    "load_game",
    "match",
    "review",
    "train",
]

_MODULES = {
    "arena.results": ("MatchResult",),
    "arena.review": ("Mistake", "Review"),
    "engine.definition.game": ("Game",),
    "pipeline.api.analysis": ("Analysis", "analyse"),
    "pipeline.api.arguments": ("load_game",),
    "pipeline.api.bots": ("ExportedBot", "export_bot"),
    "pipeline.api.matches": ("match",),
    "pipeline.api.reviews": ("review",),
    "pipeline.api.runs": ("Run", "train"),
    "pipeline.reporting.events": ("Event", "Iteration", "Message", "Stage"),
}

logging.getLogger(__name__).addHandler(logging.NullHandler())

if not TYPE_CHECKING:  # A type checker would take any misspelled name for one of these.

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __all__
