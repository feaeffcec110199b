"""Nets that are rounded to fit a limit, and input sets that are too large to list."""

import numpy as np

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.nets import net_player, open_net
from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.nets.fingerprint import fixed_positions
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import VALUE_SCALE, first_layer, is_sparse
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.engine.nets.sparse import SparseLayer
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.export.rounding import fitted
from pocketzero.export.size import utf16_length
from pocketzero.export.source import bot_source
from pocketzero.export.verify import verified_source
from pocketzero.storage.folder import Folder
from support import TESTS, positions, random_layers, value_net


def test_a_net_that_fits_stays_and_one_that_nearly_fits_changes_little():
    game = find_game("connect4")
    player = find_net_player(game, "student:book=0")
    assert fitted(player, 110_000).player is player
    limit = utf16_length(bot_source(player)) - 12_700  # So the cut is the same as the engine grows.
    rounded = fitted(player, limit).player
    assert limit - 500 < utf16_length(bot_source(rounded)) <= limit
    states = stack(load_rules(game), positions(game))
    changes = rounded.network.values(states).astype(int) - player.network.values(states)
    assert 0 < abs(changes).mean() / VALUE_SCALE < 0.02
    assert fitted(player, limit).player.net.id == rounded.net.id
    assert fitted(player, 50_000) is None


def test_a_large_input_set_keeps_its_ties_and_its_factors_in_the_bot():
    game = Game.read(TESTS / "games" / "large_inputs.hpp")
    inputs, random = load_inputs(game, "patterns"), np.random.default_rng(1)
    sharing = sharing_for(inputs, 16)
    assert (inputs.size, sharing.blocks, sharing.factor_count) == (177_184, 8, 162)
    own, shared = random.integers(-3, 4, (inputs.size, 2)), random.integers(-20, 21, (162, 2))
    tied = first_layer(sharing, own + sharing.common(shared), shared)
    layers = random_layers(game, "patterns", [16]) | tied
    teacher = net_player(game, value_net(game, "patterns", [16], layers), "a teacher")

    early = [position for position in fixed_positions(game) if len(position.moves) < 20]
    wanted = np.zeros(inputs.size + 1, bool)
    wanted[inputs.encode(stack(load_rules(game), early))[0]] = True
    whole = SparseLayer.taken_from(inputs, layers, wanted[:-1]).input_weight(inputs)
    same = (whole == layers["input_weight"]).all(1)
    assert same[wanted[:-1]].mean() > 0.99

    student = fitted(teacher, 50_000, most_error=1)
    assert is_sparse(student.player.net.layers)
    assert student.error < 0.02
    Folder.local(".").write("student.safetensors", student.player.net.encode())
    stored = open_net(game, Folder.local("."), "student.safetensors")
    assert utf16_length(verified_source(fitted(stored, 48_000).player, 48_000)) > 47_000
