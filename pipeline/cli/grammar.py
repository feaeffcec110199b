"""The command line's grammar. It imports nothing heavy, so that --help answers at once."""

import argparse
import math
from collections.abc import Callable
from typing import Any, NoReturn

from pocketzero.passwords import without_passwords
from pocketzero.paths import user_path

PLAYERS = """\
A player is random, mcts, perfect (Dandelions), teacher or student (the shipped nets), a run folder,
a .safetensors or .cpp file, or cmd:COMMAND. Net players take search settings, as in
runs/c4:c=0.3,mean=0.5, and book=0 to play without their opening book."""
SCOPE = """\
In scope are games of two players who take turns and see everything, with chance only in the
setup."""
SETTINGS = """\
Common settings: game, minutes, run.dir, seed, encoder, teacher.hidden=[128,32], from=RUN,
reference=PLAYER, export.limit, device=cpu, cores, cluster=ADDRESS, experiment=NAME.
--settings lists them all."""


def _number(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not low <= value <= high:
            what = "a whole number" if kind is int else "a number"
            raise argparse.ArgumentTypeError(f"needs {what} from {low:,} to {high:,}, not '{text}'")
        return value

    return parse


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_passwords(message))


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pocketzero",
        description="Turn a board game into the strongest bot that fits in one source file.",
    )
    commands = parser.add_subparsers(
        dest="command", required=True, title="commands", metavar="COMMAND"
    )
    count = _number(int, 1, 10**12)
    milliseconds = _number(float, 0.001, 10**9)

    def command(
        name: str, text: str, epilog: str = "", game: bool = True, json: bool = True
    ) -> Any:
        sub = commands.add_parser(name, help=text, description=text, epilog=epilog)
        if game:
            sub.add_argument("game", help="one of `pocketzero games`, or the path of your own")
        if json:
            sub.add_argument("--json", action="store_true", help="print one JSON object a line")
        return sub

    def positions(sub: argparse.ArgumentParser) -> None:
        group = sub.add_mutually_exclusive_group()
        group.add_argument("--moves", nargs="*", default=[], metavar="M", help="from the start")
        group.add_argument(
            "--positions", metavar="FILE", help="JSON Lines, or - for standard input"
        )
        sub.add_argument("--setup", help="for --moves, in a game with a random setup")

    def limit(sub: argparse.ArgumentParser, required: bool) -> None:
        group = sub.add_mutually_exclusive_group(required=required)
        group.add_argument("--ms", type=milliseconds, help="time a move")
        group.add_argument("--evals", type=count, help="evaluations (playouts for mcts) a move")

    for name, text in (
        ("train", "Train by self-play, and write a bot. The same command continues a run."),
        ("distill", "Make a run's student and bot again, such as for another export.limit."),
        ("book", "Grow a run's opening book, and make its bot again."),
    ):
        sub = command(name, text, SETTINGS, game=False, json=False)
        sub.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
        text = "a folder with config files of your own (default: this one)"
        sub.add_argument("-cd", "--config-dir", metavar="DIR", help=text)
        text = "take settings, or a sweep, from NAME.yaml in that folder"
        sub.add_argument("-cn", "--config-name", metavar="NAME", help=text)
        text = "list every setting and stop"
        sub.add_argument("-c", "--cfg", choices=["job"], help=text)
        text = "the same as --cfg job"
        sub.add_argument("--settings", dest="cfg", action="store_const", const="job", help=text)
        text = "changes nothing, since --cfg always resolves interpolations"
        sub.add_argument("--resolve", action="store_true", help=text)
        sub.set_defaults(multirun=False, pinned=[])
        if name == "train":
            text = "a sweep: one run for each combination, as of seed=1,2,3"
            sub.add_argument("-m", "--multirun", action="store_true", help=text)

    sub = command("export", "Write a net as one verified C++ file.", PLAYERS, json=False)
    sub.add_argument("--player", default="student", help="default: the shipped student")
    sub.add_argument("-o", "--output", metavar="FILE", help="default: bot.cpp, or net.hpp")
    text = "write a header with the net and no search, for your own search"
    sub.add_argument("--net-only", action="store_true", help=text)
    sub.add_argument(
        "--limit", type=count, help="in UTF-16 code units (default: 100,000, or the game's)"
    )

    sub = command("match", "Play A against B from paired openings.", PLAYERS)
    sub.add_argument("a", metavar="A")
    sub.add_argument("b", metavar="B")
    text = "default: 100, or at most 40,000 in a sequential test"
    sub.add_argument("--games", type=_number(int, 1, 10**7), help=text)
    limit(sub, required=False)
    sub.add_argument("--sprt", action="store_true", help="stop once 0 or +10 Elo for A is clear")
    elo = _number(float, -800, 800)
    text = "that test, between these Elo differences"
    sub.add_argument("--elo", nargs=2, type=elo, metavar=("LOW", "HIGH"), help=text)
    sub.add_argument("--seed", type=int, default=1)
    text = "start (the first position), level, random (the default), or a positions file"
    sub.add_argument("--openings", metavar="KIND", help=text)
    text = "A gets this many times B's time or evaluations"
    sub.add_argument("--odds", type=_number(float, 0.001, 1000), default=1, metavar="X", help=text)
    text = "the net that chooses level openings (default: the shipped one, or a player's)"
    sub.add_argument("--judge", metavar="P", help=text)
    sub.add_argument("--save", type=user_path, metavar="FILE", help="write the games as JSON Lines")
    sub.add_argument("--cluster", metavar="ADDRESS", help="play on this Ray cluster, or on `auto`")
    sub.add_argument(
        "--cores", type=_number(int, 1, 4096), help="games at once (default: all cores)"
    )

    text = "Judge one game between two programs, for psyleague, cg-brutaltester or CGArena."
    sub = command("referee", text, json=False)
    sub.add_argument("-p1", required=True, metavar="COMMAND", help="the program that moves first")
    sub.add_argument("-p2", required=True, metavar="COMMAND")
    sub.add_argument("-seed", metavar="N", help="for the deal (default: a random one)")
    sub.add_argument(  # The line that cg-brutaltester prints for a replay ends in a bare -d.
        "-d", action="append", nargs="?", const="", default=[], metavar="seed=N", help="the same"
    )
    sub.add_argument(
        "-league", metavar="N", help="ignored, since these games have one set of rules"
    )
    text = "ignored. To see a game, give its log to `play --open`."
    sub.add_argument("-s", action="store_true", help=text)
    sub.add_argument("-l", dest="log", type=user_path, metavar="FILE", help="write the log as JSON")

    text = "Serve a page, on this machine only, to play and analyse games."
    sub = command("play", text, game=False, json=False)
    sub.add_argument("game", nargs="?", help="the one to start with, which may be your own")
    text = "a run or a net to offer beside the shipped ones"
    sub.add_argument("--player", action="append", default=[], metavar="P", help=text)
    sub.add_argument(
        "--open", type=user_path, metavar="FILE", help="a match's, referee's or bot's log"
    )
    text = "default: 5051. 0 takes a free one."
    sub.add_argument("--port", type=_number(int, 0, 65535), default=5051, help=text)

    sub = command("analyse", "Search positions, and print the best move and its value.", PLAYERS)
    sub.add_argument("--player", default="teacher", help="default: the shipped teacher")
    sub.add_argument("--threads", type=_number(int, 1, 256), help="that share a net's search")
    positions(sub)
    limit(sub, required=False)

    sub = command("review", "Say where each game of a log was lost.", PLAYERS)
    text = "saved games, a referee's log or a bot's lines, or - for standard input"
    sub.add_argument("file", metavar="FILE", help=text)
    sub.add_argument("--player", default="teacher", help="default: the shipped teacher")
    text = "time a position, and more where the game turned (default: the bot's time a move)"
    sub.add_argument("--ms", type=milliseconds, help=text)

    sub = command("inputs", "Print the active inputs of positions.")
    sub.add_argument("encoder", help="the input set")
    positions(sub)

    sub = command("perft", "Count the move sequences of each length.")
    sub.add_argument("--depth", type=_number(int, 1, 1000), required=True)
    positions(sub)

    sub = command("bench", "Measure speeds, each beside its baseline.", game=False)
    sub.add_argument("game", nargs="?", help="default: all games")
    sub.add_argument("--player", help="the net (default: the shipped ones)")
    sub.add_argument("--only", nargs="+", metavar="NAME", help="the measurements (default: all)")
    sub.add_argument("--rival", metavar="COMMAND", help="a program to compare the search with")

    command("games", "List the games and their input sets.", game=False)

    text = "Write a small working game into this folder, to turn into your own."
    sub = command("new-game", text, SCOPE, game=False, json=False)
    sub.add_argument("name")

    sub = command("check-game", "Play random games under the sanitizers, and name the first fault.")
    sub.add_argument("--transcripts", metavar="FILE", help="a referee's games to compare with")
    sub.add_argument("--games", type=count, default=1000, help="at most (default: 1,000)")
    sub.add_argument("--seconds", type=_number(float, 0, 10**6), default=5, help="default: 5")
    sub.add_argument("--seed", type=_number(int, 0, 2**63), default=1)

    sub = command("ui", "Show the runs in MLflow, on this machine only.", game=False, json=False)
    sub.add_argument("--port", type=_number(int, 1, 65535), default=5050, help="default: 5050")
    sub.add_argument("--uri", help="the runs' tracking.uri, if you set one")
    return parser
