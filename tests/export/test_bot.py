"""Exported bots as a referee sees them."""

import json
import os
import random
import subprocess
from contextlib import contextmanager
from functools import cache

import pytest

from pocketzero.arena.lookup import find_net_player, source_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.players import RandomPlayer
from pocketzero.arena.programs import ProgramPlayer
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules
from pocketzero.export.source import bot_source
from pocketzero.export.verify import check_values
from support import ARENA_GAMES, edited, heaps, positions, random_player, records, run_json, start


@cache
def shipped_bot(name):
    game = find_game(name)
    return source_player(game, bot_source(find_net_player(game, "student")), "bot.cpp").command


@contextmanager
def talk_to(command):
    """Yields a function from a turn's lines to the answer, the report and any complaints."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"POCKETZERO_MS": "0.3"}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as bot:

        def ask(lines):
            print(*lines, sep="\n", file=bot.stdin, flush=True)
            complaints = []
            while (line := bot.stderr.readline())[0] != "{":
                complaints.append(line)
            return bot.stdout.readline().removesuffix("\n"), json.loads(line), complaints

        yield ask
    assert bot.returncode == 0


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_the_bot_follows_whole_games_from_both_seats(name):
    """Its opponent repeats the moves of a recorded game where it can, steals included."""
    check_values(find_net_player(find_game(name), "student"), shipped_bot(name))
    rules, stolen = load_rules(find_game(name)), 0
    for number, script in enumerate(records(f"{name}.games")[:30]):
        seat, position = number % 2, start(name, script)
        with talk_to(shipped_bot(name)) as ask:
            lines = rules.intro(seat)
            while not position.over:
                if position.mover != seat:
                    wish, legal = (
                        script["moves"][len(position.moves) :][:1],
                        position.legal_moves(99),
                    )
                    if len(position.moves) == 1 and number % 8 == 0:
                        wish = ["STEAL", *position.moves, *wish]
                    position = position.play(next(m for m in [*wish, *legal] if m in legal))
                    continue
                answer, report, complaints = ask(lines + position.prompt())
                told = rules.position(report["moves"], report.get("setup", ""))
                assert (told.moves, told.prompt()) == (position.moves, position.prompt())
                assert complaints == []
                lines, position = [], position.play_reply(answer)
        stolen += position.moves[1] in ("STEAL", position.moves[0])
    assert stolen > 3 or name not in ("connect4", "yavalath")


@pytest.mark.parametrize("name", ARENA_GAMES)
def test_a_bot_whose_input_contradicts_its_game_says_so_and_answers(name):
    """The referee jumps from position to position. Those of Paper Soccer and UTTT send no board."""
    game = find_game(name)
    shown = [p for p in positions(game, 6) if p.mover == 0 and len(p.moves) > 6][::7]
    with talk_to(shipped_bot(name)) as ask:
        ask(load_rules(game).intro(0) + next(positions(game)).prompt())
        said = 0
        for position in shown:
            answer, _, complaints = ask(position.prompt())
            said += "contradicts" in "".join(complaints)
            if name in ("paper_soccer", "uttt"):
                assert answer.replace(" ", "").isdigit()
            else:
                assert position.play_reply(answer)
    assert said > len(shown) // 2


def test_a_bot_answers_a_board_whose_row_is_too_short():
    position = load_rules(find_game("connect4")).position()
    lines = position.prompt()
    with talk_to(shipped_bot("connect4")) as ask:
        answer, _, complaints = ask([*position.rules.intro(0), lines[0], "..", *lines[2:]])
    assert position.play_reply(answer)
    assert "contradicts" in complaints[0]


def test_a_first_input_that_fits_neither_seat_goes_to_the_nearer_one():
    with talk_to(shipped_bot("oware")) as ask:
        _, report, complaints = ask(["4 4 4 4 4 4 4 4 4 4 4 4 extra"])
    assert (report["moves"], len(complaints)) == ([], 1)


@pytest.mark.parametrize("one_line", [True, False])
def test_a_bot_plays_a_random_setup_and_several_moves_in_a_row(one_line):
    """As the steps of one line, or each with a turn of its own."""
    game = heaps() if one_line else edited(heaps(), "bool mid_turn()", "bool unused()")
    bot = source_player(game, bot_source(random_player(game, "counts", [8])), "bot.cpp")
    result = play_match(Match(game, bot, RandomPlayer(game), Limit(ms=5)), 40, 1, on_threads(1))
    assert result.forfeits(0) == []
    assert result.score > 0.6
    with talk_to(bot.command) as ask:
        answer = ask(load_rules(game).position(setup="110").prompt())[0]
    assert answer in (("a1; b1", "b1; a1") if one_line else ("a1", "b1"))

    expected = load_rules(game).position(setup="110").prompt()
    with talk_to(bot.command) as ask:
        (complaint,) = ask([expected[0], "wrong", expected[2]])[2]
    assert f'as if it had read: "110" "{expected[1]}" ""' in complaint  # It has no resync.


@pytest.mark.parametrize("name", ["connect4", "onitama", "paper_soccer"])
def test_the_bot_follows_a_matchs_openings(name):
    game = find_game(name)
    bot = ProgramPlayer(game, shipped_bot(name), "bot", patient=True)
    result = play_match(Match(game, bot, RandomPlayer(game), Limit(ms=0.3)), 20, 1, on_threads(1))
    assert all(played.followed for played in result.games)
    assert len({(g.setup, g.moves[: game.opening_plies]) for g in result.games}) == 10


def test_analyse_reads_the_bots_line():
    position = list(positions(find_game("onitama"), 1))[1]
    with talk_to(shipped_bot("onitama")) as ask:
        _, report, _ = ask(f"{line}\r" for line in ["1", *position.prompt()])
    assert report["id"] == find_net_player(find_game("onitama"), "student").net.id
    (answer,) = run_json("analyse", "onitama", "--positions", "-", input=json.dumps(report))
    assert answer["move"] in position.legal_moves()


WOOD_LINES = [
    set(map(int, line)) for line in ["012", "345", "678", "036", "147", "258", "048", "246"]
]


@cache
def wood_result(own, other):
    """The mover's exact result in plain tic-tac-toe."""
    if any(line <= other for line in WOOD_LINES):
        return -1
    free = set(range(9)) - own - other
    return max((-wood_result(other, own | {cell}) for cell in free), default=0)


def test_the_uttt_bot_plays_the_wood_league_perfectly():
    """Each first move is met, and then seeded ones. No move of the bot worsens its result."""
    chance = random.Random(1)

    def text(cell):
        return f"{cell // 3} {cell % 3}"

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    for last in [None, 0, *range(9)] * 3:
        own, other = frozenset(), frozenset({last} - {None})
        with subprocess.Popen(shipped_bot("uttt"), text=True, **pipes) as bot:
            while free := sorted(set(range(9)) - own - other):
                chance.shuffle(free)
                lines = ["-1 -1" if last is None else text(last), len(free), *map(text, free)]
                print(*lines, sep="\n", file=bot.stdin, flush=True)
                cell = free.pop(lines[2:].index(bot.stdout.readline().strip()))
                assert -wood_result(other, own | {cell}) == wood_result(own, other) >= 0
                own |= {cell}
                if not free or any(line <= own for line in WOOD_LINES):
                    break
                other |= {last := free[0]}


def test_the_uttt_bot_plays_on_in_the_large_game_that_began_like_woods():
    position = load_rules(find_game("uttt")).position(["0 0"])
    with talk_to(shipped_bot("uttt")) as ask:
        assert ask(position.prompt())[0] == "1 1"
        position = position.play("1 1").play("3 3")
        answer, report, complaints = ask(position.prompt())
    assert (report["moves"], complaints) == (list(position.moves), [])
    assert position.play_reply(answer)
