"""The kinds of net that a file can declare, and what each of them is.

engine/nets/layers.py gives the tensors of one net from its widths.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from pocketzero.arena.players import NetPlayer, QPlayer, SearchPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.definition.settings import TRAINED_CONSTANTS
from pocketzero.engine.nets.qnets import SEATS
from pocketzero.engine.rules.positions import load_rules
from pocketzero.errors import UserError
from pocketzero.storage.nets import NetFile


@dataclass(frozen=True)
class Kind:
    outputs: Callable[[Game], Mapping[str, int]]  # Of each net in the file, by its name.
    player: Callable[
        [Game, NetFile, str, Mapping[str, float]], NetPlayer
    ]  # With a label and settings.


def _search_player(
    game: Game, net: NetFile, label: str, settings: Mapping[str, float]
) -> NetPlayer:
    """Search settings come from the game, then the net's file, and then `settings`."""
    if unknown := set(net.search) - set(TRAINED_CONSTANTS):
        raise UserError(f"There is no search setting '{min(unknown)}'.")
    tuning = replace(game.search, **{**net.search, **settings})  # type: ignore[arg-type]
    return SearchPlayer(game, net, label, tuning)


def _q_player(game: Game, net: NetFile, label: str, settings: Mapping[str, float]) -> NetPlayer:
    if settings:
        raise UserError("It plays without search, so takes no settings.")
    if "temperature" not in net.search:
        raise UserError("Q-networks need a temperature.")
    return QPlayer(game, net, label)


KINDS = {
    # One net that values a position, inside the search.
    "value": Kind(lambda _: {"value": 1}, _search_player),
    # A net for each seat that values each move, with no search.
    "q": Kind(lambda game: dict(zip(SEATS, load_rules(game).actions(), strict=True)), _q_player),
}


def kind_of(net: NetFile) -> Kind:
    if net.architecture.kind not in KINDS:
        raise UserError(f"There is no architecture '{net.architecture.kind}'. Upgrade pocketzero.")
    return KINDS[net.architecture.kind]
