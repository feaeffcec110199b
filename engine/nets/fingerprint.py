"""Fingerprints: digests of how rules and input sets behave in a fixed set of games.

An edit that only changes speed keeps them. Stored files carry the fingerprints, so a change to how
they are computed needs a format version. Those files also carry the fixed games' setups, so that a
change to how a game deals does not change its fingerprint.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from pocketzero.engine.definition.game import Game
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.engine.rules.states import stack

GAMES = 64  # The fixed games behind a fingerprint.
SETUPS = 16  # Dealt for the fixed games to start from.
MOST_MOVES = 4096  # A fixed game stops at a position with more legal moves.

Setups = tuple[str, ...]  # Empty for a game that always starts alike.


def fresh_setups(game: Game) -> Setups:
    """Deal the fixed games' setups with the game's present code."""
    return tuple(filter(None, map(load_rules(game).deal, range(SETUPS))))


def fixed_positions(game: Game) -> list[Position]:
    """Return every position of the fixed games, in order."""
    return _fixed_games(game, fresh_setups(game))[0]


def rules_fingerprint(game: Game, setups: Sequence[str]) -> str:
    """Return the rules' fingerprint, or "" if they no longer accept the setups."""
    if not all(map(load_rules(game).accepts, setups or [""])):
        return ""
    return _fixed_games(game, tuple(setups))[1]


@cache
def inputs_fingerprint(game: Game, encoder: str, setups: Setups) -> str:
    """Return a digest of the input set's sizes and of how it encodes the fixed games."""
    inputs = load_inputs(game, encoder)
    ongoing = (position for position in _fixed_games(game, setups)[0] if not position.over)
    active, heads = inputs.encode(stack(load_rules(game), ongoing))
    active = np.sort(active)
    used = active < inputs.size
    facts = np.concatenate([[inputs.size, inputs.heads], used.sum(1), active[used], heads])
    if patterns := inputs.patterns:
        facts = np.concatenate([facts, [patterns.tables], patterns.state_parts.ravel()])
    return hashlib.sha256(facts.astype("<i8").tobytes()).hexdigest()[:16]


@cache
def _fixed_games(game: Game, setups: Setups) -> tuple[list[Position], str]:
    """Play the fixed games. Return their positions, and a digest of moves, movers and results.

    The digest covers all legal moves. Moves are chosen by their text alone, so the engine's move
    order plays no part.
    """
    rules = load_rules(game)
    positions = []
    digest = hashlib.sha256()
    for number in range(GAMES):
        setup = setups[number // 2 % len(setups)] if setups else ""
        position = rules.position(setup=setup)
        while True:
            legal = sorted(position.legal_moves(MOST_MOVES + 1))
            if not legal or len(legal) > MOST_MOVES:
                break
            positions.append(position)
            digest.update(f"{position.mover}:{','.join(legal)};".encode())
            noise = hashlib.sha256(f"{number} {len(position.moves)}".encode()).digest()
            # Every other game keeps to its first two choices, which reaches other endings.
            choices = legal[:2] if number % 2 else legal
            position = position.play(choices[int.from_bytes(noise[:4]) % len(choices)])
        positions.append(position)
        digest.update(f"={position.result};".encode())
    return positions, digest.hexdigest()[:16]
