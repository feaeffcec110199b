"""A game's own defaults for the settings, from the key `train` of its YAML file."""

from collections.abc import Sequence

from pocketzero.conf.compose import configure, key_of, merge
from pocketzero.conf.schema import Config
from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.definition.yaml_file import place_of
from pocketzero.errors import UserError

GAMES_OWN = ("method", "reference", "selfplay", "learner", "q", "gate", "book", "export")


def configure_for(game: Game, overrides: Sequence[str] = ()) -> Config:
    """Return the settings: `overrides` on top of the game's own defaults.

    The defaults of a user's game are checked one by one, so that an error names its place.
    """
    unchecked = [] if game.built_in else game.train
    for setting in unchecked:
        try:
            key = key_of(setting)
            if key.split(".")[0] not in GAMES_OWN:
                raise UserError(f"train cannot set {key}, only {', '.join(GAMES_OWN)}.")
            configure([setting])
        except UserError as error:
            place = place_of(game.settings, game.path.with_suffix(".yaml"), f"train.{key}")
            raise UserError(f"{place}: {error}") from error
    return configure(merge(game.train, overrides))


def settings_of(overrides: Sequence[str]) -> Config:
    """Return the settings, with the defaults of the game that they name, if they name one."""
    config = configure(overrides)
    return configure_for(find_game(config.game), overrides) if config.game else config
