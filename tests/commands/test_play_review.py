"""Why a bot lost, on the page in a real browser: logs, the review and the book."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

import pocketzero as pz
from browsing import MARKUP
from pocketzero.arena.lookup import find_player
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.files import read_games, read_starts
from pocketzero.engine.rules.positions import load_rules
from support import records

CONNECT4 = find_game("connect4")
RULES = load_rules(CONNECT4)
OWARE_MOVES = list("0123450123")  # They are legal in Connect 4 too.
WON = {1: list("0101010"), -1: list("01012121")}  # Connect 4 games, by their results.


def lines_of(games):
    return "".join(f"{json.dumps(game)}\n" for game in games)


def bots_lines(moves, net="abc", **more):
    """Return what the arena shows of a bot in seat 0 before each of its moves."""
    turns = (
        {"id": net, "value": 0.5, "evals": 9, **more, "moves": moves[:ply]}
        for ply in range(0, len(moves) + 1, 2)
    )
    return "".join(f"Standard Error Stream:\r\n{json.dumps(turn)}\r\n" for turn in turns)


@pytest.fixture(scope="module")
def thrown():
    """A solved draw, and a long game that a losing move begins there."""
    seat = find_player(CONNECT4, "student").seat()
    for record in records("connect4.solved"):
        position = RULES.position(record["moves"])
        losing = sorted(set(position.legal_moves()) - set(record["best"]))
        if record["value"] == 0 and losing:
            end = position.play(losing[0])
            seat.begin(seed=1)
            while not end.over:
                end = seat.move(end, Limit(evals=100_000))
            if len(end.moves) > len(record["moves"]) + 12:
                return record, end
    raise AssertionError


def test_one_click_shows_the_losing_move_to_play_on_from_or_to_save(page, address, thrown):
    record, end = thrown
    ply = len(record["moves"])
    loser = ("Red (alpha)", "Yellow (beta)")[ply % 2]
    page.visit(address, game="connect4", ms=30)
    page.paste(json.dumps({"game": "connect4", "players": ["alpha", "beta"], "moves": end.moves}))
    assert page.says("#status") == ("Yellow (beta) wins.", "Red (alpha) wins.")[ply % 2]
    assert f"{loser} lost the game at move {ply + 1}." in page.says("#verdict")
    assert page.text("#moves button.decisive small") == [f"{ply + 1}."]
    assert page.tab.locator("#values .decisive").count() == 1
    later = page.text("#values title")[ply + 1 :]
    assert {text.split()[3] for text in later} == {"win" if ply % 2 else "loss"}

    page.press("#decisive")
    assert page.link()["ply"] == [str(ply)]
    line = page.text("#advice .line button")
    assert line[0] in record["best"]
    assert {"1", "✕"} <= set(page.text("#board .step text"))
    page.photograph("review")
    page.press("#advice .line button", 0)
    assert page.position("connect4").moves == (*record["moves"], line[0])
    page.reload()
    page.press("text=Back to the game")
    assert page.position("connect4").moves == end.moves

    page.press("#save")
    with page.tab.expect_download() as download:
        page.press("text=Download")
    download.value.save_as("saved.jsonl")
    for read in (read_starts, read_games):
        assert [list(saved.moves) for saved in read(RULES, "saved.jsonl")] == [record["moves"]]
    page.press("#against")
    page.press(f"[data-move='{line[0]}']")
    assert page.position("connect4").moves[:-1] == (*record["moves"], line[0])


def test_a_review_shows_its_progress_and_can_be_stopped(page, address):
    page.visit(address, game="connect4", seat=["you", "you"], m=list("4433"), ms=500)
    page.tab.click("#analysing")
    expect(page.tab.locator("#judged")).to_have_text("1 of 4 moves")
    page.press("#stop")
    assert 0 < page.tab.evaluate("progress.value") < 4
    assert page.says("#stop") == "Go on"
    page.set(ms=1)
    page.press("#stop")
    assert page.tab.is_hidden("#reviewing")
    assert page.tab.locator("#values circle").count() == 5


def test_a_game_with_no_value_net_is_reviewed_exactly(page, address):
    rules = load_rules(find_game("dandelions"))
    end = rules.position(["c3", "N", "b2", "E", "d4", "S"])
    while not end.over:
        end = end.play(end.legal_moves()[0])
    results = [rules.position(end.moves[:ply]).exact_result() for ply in range(len(end.moves))]
    losing = max(ply for ply, result in enumerate(results) if result != end.result)
    page.visit(address, game="dandelions", seat=["you", "you"], m=end.moves, analysing=1)
    assert page.text("#moves button.decisive small") == [f"{losing + 1}."]


def test_saved_games_keep_their_names_and_their_place_in_the_log(page, address):
    pz.match("onitama", "mcts", "student", games=2, evals=9, save="games.jsonl")
    saved = [json.loads(line) for line in Path("games.jsonl").read_text().splitlines()]
    page.visit(address, game="onitama", ms=1)
    page.choose_file("games.jsonl")
    assert page.text("#logged span") == ["mcts \N{EN DASH} student", "student \N{EN DASH} mcts"]
    winner = {1: "Red (mcts) wins.", -1: "Blue (student) wins."}[saved[0]["result"]]
    assert page.says("#status") == winner
    assert page.text("#moves button:has(.imposed) small") == ["1.", "2."]

    def shows(entry):
        expect(page.tab.locator("#logged .now small").first).to_have_text(f"{entry + 1}.")
        page.rest()
        assert page.position("onitama")[1:3] == (
            saved[entry]["setup"],
            tuple(saved[entry]["moves"]),
        )
        assert page.tab.is_checked("#analysing")

    page.press("#logged button", 1)
    shows(1)
    page.reload()
    shows(1)
    page.tab.go_back()
    shows(0)


def test_a_bots_lines_find_their_game_or_ask_and_say_what_they_lack(page, address):
    page.visit(address, game="connect4", ms=1)
    page.paste(bots_lines(OWARE_MOVES))
    assert page.position("connect4").moves == ()
    choices = page.text("#opener-note button")
    assert {find_game(name).title for name in ("connect4", "oware")} <= set(choices)
    page.press("#opener-note button", choices.index(find_game("oware").title))
    assert list(page.position("oware").moves) == OWARE_MOVES
    assert page.says("#status") == "South (bot abc) to move."
    assert "stop after move 10 and lack its own last move" in page.says("#remark")
    assert page.tab.evaluate("document.querySelector('#values .claims').points.length") == 6

    student = find_player(CONNECT4, "student").net.id
    page.set(ms=1)
    page.paste(bots_lines(WON[1][:6], student) + "Standard Output Stream:\r\n0\r\n")
    assert page.says("#status") == "Red (student) wins."

    page.set(ms=1)
    page.paste(bots_lines(WON[1][:6], student)[:-20])
    assert len(page.position("connect4").moves) == 4
    assert "line 8: This is not JSON, and may be cut off" in page.says("#log-notes")

    for text, complaint in (("nothing", "holds no game"), ('{"moves": [4, "?"]}', "fit no game")):
        page.paste(text)
        assert complaint in page.says("#opener-note")
        page.press("#cancel")
        assert len(page.position("connect4").moves) == 4


def test_the_openings_that_lose_most_are_listed_by_seat(page, address):
    def games(count, seat, opening, result):
        moves = [*opening, *WON[result]]
        players = ["other", "mine"] if seat else ["mine", "other"]
        return [{"game": "connect4", "players": players, "moves": moves}] * count

    log = (
        games(2, 0, "88", -1) + games(3, 0, "77", -1) + games(1, 0, "77", 1) + games(4, 1, "66", 1)
    )
    page.visit(address, game="connect4", ms=1)
    page.paste(lines_of(log))
    page.set(depth=2, **{"log-player": "mine"})
    assert page.text("#openings h3") == [
        "As Red: lost 5 of 6 games",
        "As Yellow: lost 4 of 4 games",
    ]
    assert page.text("#openings0 td") == ["3 of 4", "75%", "7 · 7", "2 of 2", "100%", "8 · 8"]
    assert page.text("#openings1 td") == ["4 of 4", "100%", "6 · 6"]
    page.press("#openings0 button")
    page.reload()
    assert page.text("#logged small:first-child") == ["3.", "4.", "5."]
    assert page.position("connect4").moves[:2] == ("7", "7")


def test_the_book_can_be_walked_and_a_game_shows_where_it_left(page, address):
    student = find_player(CONNECT4, "student")
    page.visit(address, game="connect4", seat=["you", "you"], ms=1, analysing=1)
    for _ in range(3):
        chosen = page.text("#book-moves tr:has(.tag) td:first-child")
        assert chosen[0] in student.book_moves(page.position("connect4"))
        value, depth = page.text("#book-moves td")[1:3]
        assert abs(float(value)) < 1 < int(depth)
        page.press("#book-moves button")
    assert not page.text("#moves .mistake")
    page.photograph("book")
    page.visit(address, game="connect4", seat=["you", "you"], m=list("8888"), ms=1, analysing=1)
    known = max(ply for ply in range(4) if student.book_moves(RULES.position("8888"[:ply])))
    assert page.text("#moves button:has(.book) small") == [f"{known + 1}."]
    assert not page.text("#book-moves td")
    page.press("text=Go there")
    assert page.text("#book-moves td")


def test_a_pasted_log_of_32_megabytes_leaves_the_page_usable(page, address):
    game = {"game": "connect4", "players": ["a", "b"], "moves": WON[1], "result": 1}
    line = lines_of([game | {"note": "x" * 100}])
    count = 32_000_000 // len(line) + 1
    page.visit(address, game="connect4", ms=1)
    page.press("#open")
    page.tab.context.grant_permissions(["clipboard-write", "clipboard-read"])
    page.tab.evaluate("([line, n]) => navigator.clipboard.writeText(line.repeat(n))", [line, count])
    page.tab.press("#pasted", "ControlOrMeta+V")
    expect(page.tab.locator("#log-size")).to_have_text(f"{count:,} games")
    assert page.tab.locator("*").count() < 2000
    page.press("text=Later")
    page.press("#logged button")
    page.press("#back")
    assert (page.link()["entry"], page.link()["ply"]) == (["50"], ["6"])


def test_markup_in_a_log_or_a_link_stays_text(page, address):
    forfeit = {"seat": 0, "reason": MARKUP}
    everywhere = dict.fromkeys(("id", "value", "opening", "result", "a_seat", "seed"), MARKUP)
    game = everywhere | {"game": "connect4", "players": [MARKUP, MARKUP + "\ud800" * 9999]}
    log = [
        game | {"moves": ["4"], "forfeit": forfeit},
        game | {"moves": ["4", MARKUP], "result": -1},
        {"id": MARKUP, "evals": MARKUP, "value": MARKUP, "moves": ["4"]},
        game | {"moves": [], "setup": MARKUP},
        game | {"moves": MARKUP},
    ]
    page.visit(address, game="connect4", ms=1)
    page.paste(lines_of(log))
    page.set(depth=2)
    for part in ("#status", "#remark", "#sides", "#logged", "#log-player", "#openings"):
        assert MARKUP in page.says(part)
    for entry, part in ((1, "#remark"), (2, "#status"), (3, "#message")):
        page.press("#logged button", entry)
        assert MARKUP[:20] in page.says(part)
        assert not page.tab.locator("img").count()
    page.paste(json.dumps({"game": MARKUP, "moves": []}))
    assert MARKUP.lower() in page.says("#opener-note")
    for field in ("game", "setup", "m", "seat", "analyst", "encoder"):
        page.visit(address, **{"game": "connect4", field: MARKUP})
        assert MARKUP[:20] in page.says("#message")
        assert (page.tab.title(), page.tab.locator("img").count()) == ("pocketzero", 0)
