"""Digests of how rules and input sets behave. An edit that only changes speed keeps them.

Stored files carry these digests, so a change to how they are computed needs a format version.
They carry the setups too, so that the way in which a game deals plays no part.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from pocketzero.engine.definition.game import Game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.engine.rules.states import stack

GAMES = 64
SETUPS = 16
MOST_MOVES = 4096  # A fixed game stops at a position with more.

Setups = tuple[str, ...]  # Empty for a game that always starts alike.


def fresh_setups(game: Game) -> Setups:
    return tuple(filter(None, map(load_rules(game).deal, range(SETUPS))))


def fixed_positions(game: Game) -> list[Position]:
    """Every position of some games, in order."""
    return _fixed_games(game, fresh_setups(game))[0]


def rules_fingerprint(game: Game, setups: Sequence[str]) -> str:
    """Rules that no longer accept the setups have none."""
    if not all(map(load_rules(game).accepts, setups or [""])):
        return ""
    return _fixed_games(game, tuple(setups))[1]


@cache
def inputs_fingerprint(game: Game, encoder: str, setups: Setups) -> str:
    inputs = load_inputs(game, encoder)
    ongoing = (position for position in _fixed_games(game, setups)[0] if not position.over)
    active, heads = inputs.encode(stack(load_rules(game), ongoing))
    active = np.sort(active)
    used = active < inputs.size
    facts = np.concatenate([[inputs.size, inputs.heads], used.sum(1), active[used], heads])
    return hashlib.sha256(facts.astype("<i8").tobytes()).hexdigest()[:16]


@cache
def _fixed_games(game: Game, setups: Setups) -> tuple[list[Position], str]:
    """The positions, and the digest of their legal moves, movers and results.

    Moves are chosen by their text alone, so the engine's move order plays no part.
    """
    rules, positions, digest = load_rules(game), [], hashlib.sha256()
    for number in range(GAMES):
        position = rules.position(setup=setups[number // 2 % len(setups)] if setups else "")
        while 0 < len(legal := sorted(position.legal_moves(MOST_MOVES + 1))) <= MOST_MOVES:
            positions.append(position)
            digest.update(f"{position.mover}:{','.join(legal)};".encode())
            noise = hashlib.sha256(f"{number} {len(position.moves)}".encode()).digest()
            # Every other game keeps to its first two choices, which reaches other endings.
            choices = legal[:2] if number % 2 else legal
            position = position.play(choices[int.from_bytes(noise[:4]) % len(choices)])
        positions.append(position)
        digest.update(f"={position.result};".encode())
    return positions, digest.hexdigest()[:16]
