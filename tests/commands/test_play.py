"""Playing on the page in a real browser, and its server as other sites and programs meet it."""

import http.client
import json
import random
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from browsing import MARKUP, Page, serving
from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import load_rules, setup_text
from support import GAMES, ROOT, records, run

YOU_BOTH = ["you", "you"]
ONITAMA_DEAL = '{"centre":7,"seat0":[1,6],"seat1":[8,11]}'


def click_to_the_end(page, legal):
    chance = random.Random(1)
    while "to move" in page.text("#status")[0]:
        page.press(legal, chance.randrange(page.tab.locator(legal).count()))
    assert page.tab.is_hidden("#message")
    assert not page.tab.locator(legal).count()


@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_played_to_its_end_and_analysed(page, address, name):
    page.visit(address, game=name, seat=["you", "teacher"])
    page.set(ms=2)
    assert len(page.text("#rules")[0]) > 100
    if name not in ("onitama", "paper_soccer"):  # These choose a move in parts.
        marked = page.tab.eval_on_selector_all(".legal", "all => all.map(n => n.dataset.move)")
        assert sorted(marked) == sorted(page.position(name).legal_moves())
    click_to_the_end(page, "#board .legal")
    end = page.position(name)
    winner = {1: "(you) wins.", 0: "drawn.", -1: "(teacher) wins."}[end.result]
    assert page.text("#status")[0].endswith(winner)
    assert page.says("#remark").endswith(".")
    page.photograph(f"{name}-end")

    page.press("#moves button", len(end.moves) // 4 * 2 - 1)
    page.press("#analysing")
    assert page.tab.locator("#values circle").count() == len(end.moves) + 1
    page.photograph(f"{name}-analysis")
    middle = end.rules.position(end.moves[: len(end.moves) // 4 * 2], end.setup)
    assert middle.play(page.text("#lines button")[0])
    assert ("Probability" in page.text("#lines th")) == (name == "dandelions")
    words = ["inputs", name, next(iter(end.rules.game.encoders)), "--moves", *middle.moves]
    active = run(*words, "--setup", end.setup).stdout.split()[3:]
    assert page.text("#active td:first-child") == active

    for size in ({"width": 740, "height": 340}, {"width": 360, "height": 740}):
        page.tab.set_viewport_size(size)
        page.tab.evaluate("scrollTo(0, 0)")
        for part in ("#status", "#board svg", "#back"):
            box = page.tab.locator(part).bounding_box()
            assert box["y"] + box["height"] <= size["height"]
        assert page.tab.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_the_steal_undo_and_the_link(page, address):
    page.visit(address, game="connect4", seat=YOU_BOTH, m=["4"])
    page.press("text=Steal the disc")
    assert page.position("connect4").moves == ("4", "STEAL")
    page.set(ms=1, seat0="student")
    assert len(page.position("connect4").moves) == 3
    page.press("#undo")
    assert page.position("connect4").moves == ("4",)
    page.tab.go_back()
    expect(page.tab.locator("#moves button")).to_have_count(3)
    page.press("#analysing")
    page.tab.keyboard.press("ArrowLeft")
    expect(page.tab.locator("#moves .now b")).to_have_text("STEAL")
    page.press("text=Play on from here")
    assert len(page.position("connect4").moves) == 3

    page.visit(address, game="yavalath", seat=YOU_BOTH, m=["4 4"])
    page.press("text=Steal the stone")
    page.press("[data-move='3 2']")
    page.press("#back")
    before = page.tab.inner_html("main")
    page.visit(page.tab.url)
    assert page.tab.inner_html("main") == before
    assert page.position("yavalath").moves == ("4 4", "4 4", "3 2")


def test_a_move_changes_few_of_the_inputs_that_are_seen_from_the_movers_side(page, address):
    page.visit(address, game="onitama", setup=ONITAMA_DEAL, seat=YOU_BOTH, m=["1 A1A2"])
    page.set(ms=1, encoder="cards")
    page.press("#analysing")
    assert page.text("#added td:nth-child(2)") == ["A2", "card 7", "card 1"]


def test_threats_are_marked_and_changed_marks_stand_out(page, address):
    moves = ["0", "0", "1", "1", "2", "8", "6", "2", "3"]
    page.visit(
        address, game="connect4", seat=YOU_BOTH, m=moves, ply=8, ms=1, analysing=1, stopped=1
    )
    threats = page.tab.locator("#active tr", has_text="a threat")
    assert threats.locator("td:nth-child(2)").all_text_contents() == ["3,0", "3,1"]
    assert (page.text("#board .mark"), page.text("#board .mark.changed")) == (["T1", "T2"], ["T2"])
    colours = page.tab.eval_on_selector_all(
        ".mark", "all => all.map(n => getComputedStyle(n).fill)"
    )
    assert colours[0] != colours[1]
    page.press("#last")
    assert "The game is over" in page.says("#inputs")
    page.press("text=Show the one before")
    assert threats.count() == 2


@pytest.mark.parametrize(
    ("game", "moves", "remark", "line"),
    [
        ("connect4", "4,STEAL", "Yellow has stolen Red's disc.", 0),
        ("connect4", "0,1,1,2,2,3,2,3,3,8,3", "Four in a row.", 4),
        ("yavalath", "4 4,4 4", "Black has stolen White's stone.", 0),
        ("yavalath", "3 3,0 0,4 4,0 8,4 5", "White made three in a row, which loses.", 3),
        ("yavalath", "4 3,0 0,4 4,0 8,2 6,4 0,3 5", "White made four in a row.", 4),
        ("paper_soccer", "0,0,0,0,0,0", "Blue scored an own goal.", 0),
        ("paper_soccer", "1,1,1,0,1", "Red ran into a dead end.", 0),
    ],
)
def test_an_end_has_its_reason_and_its_line(page, address, game, moves, remark, line):
    page.visit(address, game=game, seat=YOU_BOTH, m=moves.split(","))
    assert page.says("#remark") == remark
    points = page.tab.eval_on_selector_all(
        "#board .decisive", "all => all.map(n => n.points.length)"
    )
    assert points == ([line] if line else [])


def test_a_forced_pass_and_the_last_seeds_are_explained(page, address):
    passing = next(r for r in records("onitama.games") if "PASS" in " ".join(r["moves"]))
    ply = next(ply for ply, move in enumerate(passing["moves"]) if "PASS" in move)
    setup = setup_text(passing["setup"])
    page.visit(address, game="onitama", setup=setup, seat=YOU_BOTH, m=passing["moves"], ply=ply)
    assert "must pass" in page.says("#remark")

    rules = load_rules(find_game("oware"))
    ends = (rules.position(record["moves"]) for record in records("oware.games"))
    starved = next(end for end in ends if end.prompt() == [" ".join("0" * 12)])
    page.visit(address, game="oware", seat=YOU_BOTH, m=starved.moves)
    assert f"{('South', 'North')[starved.mover]} could not feed, and coll" in page.says("#remark")
    assert "you collect the seeds" in page.says("#rules")


@pytest.mark.parametrize("name", ["oware", "yavalath"])
def test_the_boards_labels_are_the_moves(page, address, name):
    page.visit(address, game=name)
    labels = "all => all.map(n => [n.dataset.move, n.querySelector('.margin, .faint').textContent])"
    pairs = page.tab.eval_on_selector_all("#board .legal", labels)
    assert sorted(pairs) == [[move, move] for move in sorted(page.position(name).legal_moves())]


def test_the_move_list_has_numbers_and_sides_and_follows_the_board(page, address):
    moves = next(r["moves"] for r in records("oware.games") if len(r["moves"]) > 80)
    page.visit(address, game="oware", seat=YOU_BOTH, m=moves, ms=1, analysing=1, stopped=1)
    assert page.text("#sides span") == ["South (you)", "North (you)"]
    assert page.text("#moves .by1 small")[:2] == ["2.", "4."]
    assert page.tab.locator("#moves").bounding_box()["height"] >= 10 * 22
    expect(page.tab.locator("#moves .now")).to_be_in_viewport(ratio=0.9, timeout=5000)
    page.press("#first")
    page.press("#forward")
    expect(page.tab.locator("#moves .now")).to_be_in_viewport(ratio=0.9, timeout=5000)
    assert page.text("#lines .played td:first-child") == [moves[1]]


def test_a_slow_game_shows_a_sign_and_stays_chosen(page, address):
    page.visit(address)
    held = []
    page.tab.route("**/api/oware/facts", lambda route: held.append(route))
    page.tab.select_option("#game", "oware")
    expect(page.tab.locator("#waiting")).to_contain_text("Preparing Oware")
    page.tab.click("#new")
    assert page.tab.input_value("#game") == "oware"
    held[0].continue_()
    page.rest()
    assert page.says("#status") == "South (you) to move."
    assert page.tab.is_hidden("#waiting")


def slow_click(page):
    page.tab.mouse.down()
    page.tab.wait_for_timeout(700)
    page.tab.mouse.up()
    page.rest()


def test_no_click_is_lost_to_a_redraw(page, address):
    page.visit(address, game="connect4", seat=YOU_BOTH)
    page.tab.fill("#ms", "20")
    page.tab.hover("[data-move='3']")
    slow_click(page)
    assert page.position("connect4").moves == ("3",)

    page.visit(address, game="oware", seat=["student", "student"], m=["0", "0"], ms=300, paused=1)
    page.tab.hover("#moves button")
    page.tab.dispatch_event("#pause", "click")
    slow_click(page)
    assert page.link()["ply"] == ["1"]


def test_swapping_sides_leaves_a_finished_games_winner(page, address):
    page.visit(address, game="connect4", seat=["student", "you"], m=list("0101010"))
    page.press("#swap")
    page.reload()
    assert page.says("#status") == "Red (student) wins."
    page.press("#new")
    assert page.says("#status") == "Red (you) to move."


def test_the_time_is_in_the_address_and_a_corrected_one_shows(page, address):
    page.visit(address, game="connect4")
    for typed, taken in (("99999", "30000"), ("0", "1")):
        page.tab.fill("#ms", typed)
        page.tab.keyboard.press("Enter")
        page.rest()
        assert page.tab.input_value("#ms") == taken
        assert f"now {taken}." in page.says("#message")
    page.set(ms=7)
    assert page.tab.is_hidden("#message")
    page.reload()
    assert page.tab.input_value("#ms") == "7"


def test_the_page_outlives_failed_requests_and_its_messages_go(page, address):
    page.visit(address, game="connect4", ms=1)
    page.tab.route("**/think", lambda route: route.fulfill(status=500))
    page.press("[data-move='4']")
    assert page.says("#status") == "Yellow (student) could not move."
    page.tab.unroute("**/think")
    page.press("#retry")
    assert len(page.position("connect4").moves) == 2

    page.tab.route("**/api/site", lambda route: route.abort())
    page.tab.route("**/think", lambda route: route.abort())
    page.press("[data-move='4']")
    assert "does not answer" in page.says("#message")
    page.tab.unroute_all()
    expect(page.tab.locator("#moves button")).to_have_count(4)
    assert page.tab.is_hidden("#message")

    page.tab.context.grant_permissions(["clipboard-write", "clipboard-read"])
    page.press("#link")
    expect(page.tab.locator("#message")).to_contain_text("The link is copied.")
    expect(page.tab.locator("#message")).to_be_hidden()


def test_undo_takes_back_no_more_than_it_should(page, address):
    page.visit(address, game="paper_soccer", seat=YOU_BOTH, m=["0", "3"])
    page.press("#board [aria-label='6']")
    page.press("#undo")
    assert page.position("paper_soccer").moves == ("0", "3")
    assert not page.text("#actions button")

    page.visit(address, game="connect4", seat=["student", "you"], ms=1)
    assert page.tab.is_disabled("#undo")
    page.visit(address, game="connect4", seat=["student", "student"], m=["4", "3"], paused=1)
    page.press("#undo")
    assert page.says("#status") == "Yellow (student) to move. The game is paused."


@pytest.mark.parametrize(
    ("link", "complaint", "has_board"),
    [
        ("game=onit", "may be cut off. This page has no game 'onit'", False),
        ("game=onitama&setup=%7B%22cen", "may be cut off. onitama has no setup", False),
        ("game=yavalath&length=2&m=4+4&m=3", "may be cut off. Move 2, '3', is illegal", False),
        ("game=oware&length=3&ply=0&m=0", "cut off: it has 1 of its 3 moves", True),
        ("game=oware&seat=you&seat=runs%2Fmine", "no player 'runs/mine'", True),
    ],
)
def test_a_bad_link_is_named_and_stays_in_the_address(page, address, link, complaint, has_board):
    page.visit(f"{address}#{link}")
    assert complaint in page.says("#message")
    assert page.tab.evaluate("location.hash") == f"#{link}"
    assert page.tab.is_visible("#board") == has_board
    page.press("#new")
    assert page.says("#status").endswith("(you) to move.")
    assert page.tab.is_hidden("#message")


def test_bots_play_each_other_on_two_threads(page, address):
    page.visit(address, game="connect4", seat=YOU_BOTH)
    page.set(ms=1, threads=2, seat0="student", seat1="random")
    assert page.position("connect4").over


def test_a_bouncing_turn_by_touch_on_a_phone(browser, address):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}
    page = Page(browser, reduced_motion="no-preference", **phone)
    page.visit(address, game="paper_soccer", seat=YOU_BOTH, m=["0", "3"])
    page.tab.tap("#board [aria-label='6']")
    expect(page.tab.locator("#actions button")).to_have_text("Take the step back")
    assert page.tab.locator("#board .legal").count() == 6  # Two of the centre's lines are drawn.
    page.photograph("phone")
    page.tab.tap("[data-move='64']")
    page.rest()
    assert page.position("paper_soccer").moves == ("0", "3", "64")
    assert page.tab.evaluate("document.documentElement.scrollWidth") == 390
    page.tab.close()


def test_a_users_game_gets_a_plain_board_and_a_referees_log(page):
    run("new-game", "mine")
    settings = Path("mine.yaml")
    settings.write_text(settings.read_text().replace("Four in a row (6 x 6)", MARKUP))
    run("referee", "mine.hpp", "-p1", "yes a1", "-p2", "yes b2", "-l", "log.json")
    with serving("mine.hpp", "--player", "mcts:c=0.5", "--open", "log.json") as address:
        page.visit(address)
        empty = [f"{row} ......" for row in range(3, 7)]
        assert page.says("#status") == "Seat 0 forfeits."
        assert page.text("#board pre") == ["  abcdef\n1 0.....\n2 .1....\n" + "\n".join(empty)]
        assert page.text("#active td:first-child") == ["0", "43"]
        assert page.text("#game option")[0] == MARKUP
        page.photograph("own-game")
        page.press("#analysing")
        page.set(ms=1, seat1="mcts:c=0.5")
        page.press("#actions button")
        click_to_the_end(page, "#actions button")
        assert page.position("mine.hpp").over

        for source, fault in (
            ("\nexport const = 1;", "mine.js, line 2: SyntaxError"),
            ('\n\nimport { oval } from "/dom.js";', "mine.js, line 3: SyntaxError"),
            ("export function draw(view) {\n  view.no.such;\n}", "mine.js, line 2: TypeError"),
        ):
            Path("mine.js").write_text(source)
            page.reload()
            assert fault in page.says("#remark")
            assert page.tab.is_visible("#board pre")
        Path("mine.js").write_text("export const draw = () => ({ size: [9, 9], nodes: [] });")
        page.reload()
        assert (page.says("#remark"), page.tab.is_visible("#board svg")) == ("", True)


def request(address, path, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers["Content-Type"] = "application/json"
    connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


THINK = {"player": "mcts", "ms": 1}


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/api/oware/think", THINK, {}, 200),
        ("/", None, {"Sec_Fetch_Site": "cross-site", "Host": "localhost:9"}, 200),
        ("/", None, {"Host": "example.invalid"}, 403),
        ("/", None, {"Host": "127.0.0.1.example.invalid"}, 403),
        ("/api/site", None, {"Sec_Fetch_Site": "same-site"}, 403),
        ("/api/oware/think", THINK, {"Origin": "http://127.0.0.1:1"}, 403),
        ("/api/oware/think", THINK, {"Origin": "null"}, 403),
        ("/api/oware/view", None, {"Content_Length": "999999"}, 413),
        ("/api/log", None, {"Content_Length": str(2**25 + 1)}, 413),
        ("/api/log", {"moves": []}, {"Origin": "null"}, 403),
        ("/api/oware/review", THINK | {"player": "cmd:true"}, {}, 400),
        ("/api/oware/book", {"player": str(ROOT / "models/oware")}, {}, 400),
        ("/api/oware/entry", {"log": "../x", "entry": 0}, {}, 400),
        ("/api/oware/view", None, {"Transfer_Encoding": "chunked"}, 413),
        ("/api/oware/think", THINK | {"ms": 30_001}, {}, 400),
        ("/api/oware/think", THINK | {"ms": float("nan")}, {}, 400),
        ("/api/oware/think", THINK | {"threads": 9999}, {}, 400),
        ("/api/oware/think", THINK | {"player": "cmd:true"}, {}, 400),
        ("/api/oware/think", THINK | {"player": str(ROOT / "models/oware")}, {}, 400),
        ("/api/oware/view", {"moves": ["\ud800"]}, {}, 400),
        ("/api/oware/inputs", {"encoder": "none"}, {}, 400),
        ("/api/..%2f..%2fexamples%2fbreakthrough/facts", None, {}, 404),
        ("/../server.py", None, {}, 404),
        ("/%2e%2e/server.py", None, {}, 404),
        ("/docs", None, {}, 404),
    ],
)
def test_the_server_answers_only_its_page(address, path, body, headers, status):
    assert request(address, path, body, **headers)[0] == status


def test_a_request_that_never_ends_is_cut_off(address):
    with socket.create_connection(("127.0.0.1", urlsplit(address).port), timeout=60) as client:
        client.sendall(
            b"POST /api/oware/view HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
        )
        assert client.recv(12) == b"HTTP/1.1 408"
