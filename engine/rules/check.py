"""Play a game in separate programs, and name the contracts that it breaks.

The programs are in bindings/check/. report.hpp there describes their output.
"""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.compiler import build, find_compiler
from pocketzero.engine.native.faults import HANG_SECONDS, position_line
from pocketzero.errors import UserError

# With g++, -Og builds in under half the time of -O1, and checks nearly as many games a second.
SANITIZERS = ["-Og", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
REPORT_LINES = 12  # Of a crashed program's stderr, in a message.
SURVEY_SECONDS = 0.4  # For each part of the survey, and three times that under the sanitizers.


class Checked(NamedTuple):
    """How much a check that passed has played, and its warnings."""

    games: int
    plies: int
    notes: list[str]  # What looks like a mistake, but may be the game's rules.


@dataclass
class Report:
    """The parsed output of one checking program."""

    process: subprocess.CompletedProcess[str]
    passed: list[int] | None = None  # Its games and plies, if it came to its end.
    fault: str = ""  # The broken contract at which it stopped.
    findings: list[str] = field(default_factory=list)  # Mistakes, each with its examples.
    notes: list[str] = field(default_factory=list)
    stage: str = ""
    position: str = ""  # The last one that it announced.


def check_game(game: Game, games: int, seconds: float, seed: int, sanitize: bool) -> Checked:
    """Play until either limit, and raise an error with examples if the game breaks a contract."""
    flags = ["-DPOCKETZERO_CHECK", "-D_GLIBCXX_ASSERTIONS", *(SANITIZERS if sanitize else ["-O1"])]
    with ThreadPoolExecutor(1) as pool:
        building = pool.submit(_build, game, "game", flags)
        shared_state = _shared_state(game)
        program = building.result()
    if shared_state:  # It comes first, since it would explain any other fault.
        raise UserError(shared_state)
    slowest = game.clock.turn_ms / 1000 * (10 if sanitize else 2)  # These builds are slower.
    survey = SURVEY_SECONDS * (3 if sanitize else 1)
    report = _run(program, seed, games, seconds, slowest, survey, int(game.one_sided))
    if report.passed is None:
        fault = report.fault or _crash(report.process)
        report.findings.append(f"{fault}\nThe moves so far: {report.position}")
    if report.findings or report.passed is None:
        raise UserError(f"{game.name} breaks a contract. " + "\n".join(report.findings))
    return Checked(report.passed[0], report.passed[1], report.notes)


def require_thread_safety(game: Game) -> None:
    """Refuse a user's game whose games would disturb each other on several threads."""
    if not game.built_in and (shared_state := _shared_state(game)):
        raise UserError(shared_state)


@cache
def _shared_state(game: Game) -> str | None:
    """Describe the state that games share, or return None. Other faults are ignored here."""
    report = _run(_build(game, "shared_state", ["-O1"]))
    if report.findings:
        evidence = report.findings[0]
    elif report.stage == "together" and report.passed is None:
        evidence = "Two games on two threads went otherwise than each does alone."
    else:
        return None
    return (
        f"{game.name} has shared state, which games on several cores would overwrite for each "
        f"other. {evidence}\nMake each `static` or global buffer a local variable or "
        "`thread_local`, and keep all of a position in Game. A constant table is fine."
    )


def _build(game: Game, program: str, flags: list[str]) -> Path:
    visits = "".join(
        f"visit.template operator()<::{spec.struct}>({json.dumps(name)});"
        for name, spec in game.encoders.items()
    )
    source = (
        f"{game.prelude()}void EACH_INPUT_SET(auto visit) {{ {visits} }}\n"
        f'#include "check/{program}.cpp"\n'
    )
    return build(game.name, source, [*flags, *find_compiler().engine_flags])


def _run(program: Path, *arguments: float) -> Report:
    process = subprocess.run(
        [program, *map(str, arguments)],
        env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": "print_stacktrace=1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    report = Report(process)
    setup = ""
    moves: list[str] = []
    last_said = report.findings  # An example belongs to the last entry of this list.
    for line in process.stdout.splitlines():
        kind, _, text = line.partition(" ")
        if kind == "move":
            moves.append(text)
        elif kind == "setup":
            setup = text
            moves = []
        elif kind in ("finding", "note"):
            last_said = report.findings if kind == "finding" else report.notes
            last_said.append(text)
        elif kind == "example":
            last_said[-1] += f"\n{position_line(setup, moves)}"
        elif kind == "stage":
            report.stage = text
        elif kind == "fault":
            report.fault = text
        elif kind == "passed":
            report.passed = [int(number) for number in text.split()]
    report.position = position_line(setup, moves)
    return report


def _crash(done: subprocess.CompletedProcess[str]) -> str:
    """Describe how a checking program hung or crashed."""
    if done.returncode == -signal.SIGALRM:
        return f"Its code hangs, and never ends: one position took over {HANG_SECONDS} seconds."
    lines = [line[:200] for line in done.stderr.splitlines() if line.strip("= ")]
    cause = signal.strsignal(-done.returncode) if done.returncode < 0 else None
    headline = f"Its code crashed ({cause})." if cause else "Its code crashed."
    return "\n".join([headline, *lines[:REPORT_LINES]])
