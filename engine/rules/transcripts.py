"""Compare a game's protocol with what an official referee sent."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from pocketzero.engine.rules.positions import IllegalMove, Rules
from pocketzero.errors import UserError

SHOWN_LINES = 40  # Of a sample input.
FORM = (
    'Each line needs "turns": a list of {"seat": 0 or 1, "input": [lines], "output": line}. '
    "It may have \"init\": [[seat 0's lines], [seat 1's lines]]."
)


def compare_transcript(rules: Rules, record: Mapping[str, Any], setup: str) -> int:
    """Replay a referee's transcript, and return its number of turns.

    Raise UserError at the first difference from the game's protocol, and name that difference.
    """
    turns, init = record.get("turns"), record.get("init")
    if not isinstance(turns, list) or not turns or not all(map(_is_turn, turns)):
        raise UserError(FORM)
    if init is not None:
        if not isinstance(init, list) or len(init) != 2 or not all(map(_is_lines, init)):
            raise UserError(FORM)
        for seat in (0, 1):
            _compare(f"In seat {seat}'s first lines", init[seat], rules.intro(seat))
    setup = setup or rules.read_setup(turns[0]["input"])
    if not setup and rules.deal(1):
        raise UserError("In turn 1 prompt_complete() or read_setup() refuses the referee's lines.")
    position = rules.position(setup=setup)
    for number, turn in enumerate(turns, 1):
        where = f"In turn {number}"
        if position.over:
            raise UserError(f"{where} the referee plays on, but over() has ended the game.")
        if turn["seat"] != position.mover:
            raise UserError(
                f"{where} the referee asks seat {turn['seat']}, but mover() is {position.mover}."
            )
        _compare(where, rules.normalise(turn["input"]), position.prompt())
        try:
            position = position.play_reply(turn["output"])
        except IllegalMove as error:
            raise UserError(
                f"{where} the referee accepted a move that the game refuses. {error}"
            ) from error
    if not position.over and not record.get("unfinished"):
        raise UserError(
            f"The referee stops after turn {len(turns)}, but over() is false. "
            'If a bot forfeited this game, add "unfinished": true.'
        )
    if position.over and record.get("result") not in (None, position.result):
        raise UserError(
            f"The referee's result is {record['result']}, but result() is {position.result}."
        )
    return len(turns)


def _compare(where: str, theirs: Sequence[str], ours: Sequence[str]) -> None:
    sent = (line.rstrip(" \r") for line in theirs)  # As a bot reads them.
    for number, pair in enumerate(zip_longest(sent, ours), 1):
        if pair[0] != pair[1]:
            referee, game = ("nothing" if line is None else repr(line) for line in pair)
            raise UserError(
                f"{where}, line {number}: the referee sent {referee}, and the game gives {game}."
            )


def _is_lines(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(line, str) for line in value)


def _is_turn(turn: object) -> bool:
    return (
        isinstance(turn, dict)
        and turn.get("seat") in (0, 1)
        and _is_lines(turn.get("input"))
        and isinstance(turn.get("output"), str)
    )


def sample_input(rules: Rules, seed: int) -> str:
    """Describe what a bot reads after a game's first turn, to compare with the arena's input."""
    position = rules.position(setup=rules.deal(seed))
    while not position.moves or position.mid_turn:
        position = position.play(position.legal_moves(1)[0])
    if position.over:
        position = rules.position(setup=position.setup)
    lines = rules.intro(position.mover) + position.prompt()
    if len(lines) > SHOWN_LINES:
        lines[SHOWN_LINES:] = [f"({len(lines):,} lines in all)"]
    when = f"After the turn '{position.line}'" if position.moves else "At the start"
    return "\n  ".join([f"{when}, a bot in seat {position.mover} reads:", *lines])
