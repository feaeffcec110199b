"""Digests of how rules and input sets behave. An edit that only changes speed keeps them.

Stored files carry these digests, so a change to how they are computed needs a format version.
"""

import hashlib
from functools import cache

import numpy as np

from pocketzero.engine.game import Game
from pocketzero.engine.inputs import load_inputs
from pocketzero.engine.rules import Position, load_rules

GAMES = 64


@cache
def fixed_games(game: Game) -> tuple[list[Position], str]:
    """Every position of some games, and the digest of their legal moves, movers and results.

    Moves are chosen by their text alone, so the engine's move order plays no part.
    """
    rules, positions, digest = load_rules(game), [], hashlib.sha256()
    for number in range(GAMES):
        position = rules.position(setup=rules.deal(number))
        while legal := sorted(position.legal_moves()):
            positions.append(position)
            digest.update(f"{position.mover}:{','.join(legal)};".encode())
            noise = hashlib.sha256(f"{number} {len(position.moves)}".encode()).digest()
            # Every other game keeps to its first two choices, which reaches other endings.
            choices = legal[:2] if number % 2 else legal
            position = position.play(choices[int.from_bytes(noise[:4]) % len(choices)])
        positions.append(position)
        digest.update(f"={position.result};".encode())
    return positions, digest.hexdigest()[:16]


def rules_fingerprint(game: Game) -> str:
    return fixed_games(game)[1]


@cache
def inputs_fingerprint(game: Game, encoder: str) -> str:
    inputs = load_inputs(game, encoder)
    ongoing = (position for position in fixed_games(game)[0] if not position.over)
    active, heads = inputs.encode(load_rules(game).stack(ongoing))
    active = np.sort(active)
    used = active < inputs.size
    facts = np.concatenate([[inputs.size, inputs.heads], used.sum(1), active[used], heads])
    return hashlib.sha256(facts.astype("<i8").tobytes()).hexdigest()[:16]
