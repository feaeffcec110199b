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
    """One kind of net file: the nets that it holds, and the player that it makes."""

    # Gives the number of outputs of each net in the file, by the net's name.
    outputs: Callable[[Game], Mapping[str, int]]
    # Makes the player from the game, the file, a label and settings.
    player: Callable[[Game, NetFile, str, Mapping[str, float]], NetPlayer]


def _search_player(
    game: Game, net: NetFile, label: str, settings: Mapping[str, float]
) -> NetPlayer:
    """Return a searching player. `settings` override the file's, which override the game's."""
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
