"""Where net files meet the engine: stamp new ones, and check stored ones against the game."""

from collections.abc import Mapping
from dataclasses import replace

from pocketzero import UserError
from pocketzero.arena.players import BrainsPlayer, NetPlayer
from pocketzero.engine.fingerprint import fresh_setups, inputs_fingerprint, rules_fingerprint
from pocketzero.engine.game import Game
from pocketzero.engine.layers import Nets
from pocketzero.storage.folder import Folder
from pocketzero.storage.header import Behaviour
from pocketzero.storage.nets import NetFile


def game_behaviour(game: Game) -> Behaviour:
    setups = fresh_setups(game)
    return Behaviour(game.name, rules_fingerprint(game, setups), setups)


def encoder_behaviour(game: Game, encoder: str) -> Behaviour:
    return Behaviour(encoder, inputs_fingerprint(game, encoder, fresh_setups(game)))


def require_rules(game: Game, rules: Behaviour, source: str) -> None:
    """Refuse what was stored for another game or other rules."""
    Behaviour(game.name, rules_fingerprint(game, rules.setups)).require(rules, "game", source)


def require_match(game: Game, rules: Behaviour, encoder: Behaviour, source: str) -> None:
    """Refuse what was stored for another game, other rules or other inputs."""
    require_rules(game, rules, source)
    present = Behaviour(encoder.name, inputs_fingerprint(game, encoder.name, rules.setups))
    present.require(encoder, "input set", source)


def new_net(game: Game, encoder: str, nets: Nets, search: Mapping[str, float]) -> NetFile:
    return NetFile(game_behaviour(game), encoder_behaviour(game, encoder), nets, search)


def net_player(game: Game, net: NetFile, origin: str, **settings: float) -> NetPlayer:
    """Search settings come from the game, then the net's file, then `settings`."""
    label = f"{origin} ({net.encoder.name}, {'x'.join(map(str, net.hidden))}, id {net.id})"
    if net.has_brains:
        if settings:
            raise UserError(f"{origin} plays without search, so takes no settings.")
        return BrainsPlayer(game, net, game.search, label)
    tuning = replace(game.search, **{**net.search, **settings})  # type: ignore[arg-type]
    return NetPlayer(game, net, tuning, label)


def open_net(game: Game, folder: Folder, name: str, **settings: float) -> NetPlayer:
    net = NetFile.read(folder, name)
    require_match(game, net.game, net.encoder, folder.at(name))
    return net_player(game, net, folder.at(name), **settings)
