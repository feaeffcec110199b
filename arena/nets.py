"""Where net files meet the engine: stamp new ones, and check stored ones against the game."""

from collections.abc import Mapping
from dataclasses import replace

from pocketzero.arena.architectures import kind_of
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.nets.fingerprint import fresh_setups, inputs_fingerprint, rules_fingerprint
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import Nets, flatten
from pocketzero.errors import UserError
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.nets import Architecture, NetFile


def game_fingerprint(game: Game) -> Fingerprint:
    setups = fresh_setups(game)
    return Fingerprint(game.name, rules_fingerprint(game, setups), setups)


def encoder_fingerprint(game: Game, encoder: str) -> Fingerprint:
    return Fingerprint(encoder, inputs_fingerprint(game, encoder, fresh_setups(game)))


def require_rules(game: Game, rules: Fingerprint, source: str) -> None:
    """Refuse what was stored for another game or other rules."""
    Fingerprint(game.name, rules_fingerprint(game, rules.setups)).require(rules, "game", source)


def require_inputs(game: Game, rules: Fingerprint, encoder: Fingerprint, source: str) -> None:
    """Refuse what was stored for other inputs, once its rules have passed."""
    present = Fingerprint(encoder.name, inputs_fingerprint(game, encoder.name, rules.setups))
    present.require(encoder, "input set", source)


def new_net(
    game: Game, encoder: str, architecture: Architecture, nets: Nets, search: Mapping[str, float]
) -> NetFile:
    """Return a net file stamped with the fingerprints of the game's present rules and inputs."""
    return NetFile(
        game_fingerprint(game), encoder_fingerprint(game, encoder), architecture, nets, search
    )


def net_player(game: Game, net: NetFile, origin: str, **settings: float) -> NetPlayer:
    """Return the net's player, whose label begins with `origin`.

    The settings are those of its search, and `book`, which is 0 to leave its book out.
    """
    if settings:
        origin += ":" + ",".join(f"{name}={value:g}" for name, value in settings.items())
    if not settings.pop("book", 1):
        net = replace(net, book=())
    widths = "x".join(map(str, net.architecture.hidden))
    label = f"{origin} ({net.encoder.name}, {widths}, id {net.id})"
    return kind_of(net).player(game, net, label, settings)


def open_net(game: Game, folder: Folder, name: str, **settings: float) -> NetPlayer:
    """Read a net file, check it against the game, and return its player."""
    net = NetFile.read(folder, name)
    require_rules(game, net.game, folder.at(name))
    require_inputs(game, net.game, net.encoder, folder.at(name))
    try:
        _require_declared_tensors(game, net)
        return net_player(game, net, folder.at(name), **settings)
    except UserError as error:
        raise UserError(f"{folder.at(name)}: {error}") from error


def _require_declared_tensors(game: Game, net: NetFile) -> None:
    """Refuse tensors that misfit the architecture. Another program may have written the file."""
    outputs = kind_of(net).outputs(game)
    if set(net.nets) != set(outputs):
        raise UserError(f"Its architecture needs exactly the nets {', '.join(outputs)}.")
    inputs = load_inputs(game, net.encoder.name)
    for name, count in outputs.items():
        flatten(inputs, net.architecture.hidden, net.nets[name], count)
