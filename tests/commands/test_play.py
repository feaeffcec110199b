"""The play page in a real browser, and its server as other sites and programs meet it.

Screenshots go to build/screenshots.
"""

import http.client
import json
import random
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import load_rules
from support import COMMAND, GAMES, ROOT, needs, records, run

MARKUP = "<img src=x onerror=document.title='run'>"
ONLY_LOOPBACK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
expect.set_options(timeout=120_000)


@contextmanager
def serving(*words):
    with subprocess.Popen(
        [*COMMAND, "play", "--port", "0", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def address():
    with serving() as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    needs("chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK)


class Page:
    """It fails on a script's error, and on any request to another host."""

    def __init__(self, browser, **options):
        options = {"viewport": {"width": 1440, "height": 860}, "reduced_motion": "reduce"} | options
        self.tab, self.faults = browser.new_page(**options), []
        self.tab.set_default_timeout(120_000)
        self.tab.on("pageerror", lambda error: self.faults.append(error))
        self.tab.on("request", lambda r: "//127.0.0.1:" in r.url or self.faults.append(r.url))

    def visit(self, address, **fields):
        self.tab.goto("about:blank")
        self.tab.goto(address + ("#" + urlencode(fields, doseq=True) if fields else ""))
        self.tab.wait_for_selector("#board > *")
        self.rest()

    def rest(self):
        self.tab.wait_for_selector("body[aria-busy=false]")

    def press(self, selector, index=0):
        self.tab.locator(selector).nth(index).click(force=True)
        self.rest()

    def set(self, **values):
        for name, value in values.items():
            self.tab.eval_on_selector(f"#{name}", "(n, v) => { n.value = v; n.onchange() }", value)
        self.rest()

    def text(self, selector):
        return self.tab.locator(selector).all_text_contents()

    def position(self, name):
        link = parse_qs(urlsplit(self.tab.evaluate("location.href")).fragment)
        return load_rules(find_game(name)).position(link.get("m", []), link.get("setup", [""])[0])

    def photograph(self, name):
        self.tab.screenshot(path=ROOT / "build" / "screenshots" / f"{name}.png", full_page=True)


@pytest.fixture
def page(browser):
    yield (opened := Page(browser))
    opened.tab.close()
    assert opened.faults == []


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


def test_the_steal_undo_and_the_link(page, address):
    page.visit(address, game="connect4", seat=["you", "you"], m=["4"])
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
    expect(page.tab.locator("#moves .now")).to_have_text("STEAL")
    page.press("text=Play on from here")
    assert len(page.position("connect4").moves) == 3

    page.visit(address, game="yavalath", seat=["you", "you"], m=["4 4"])
    page.press("text=Steal the stone")
    page.press("[data-move='3 2']")
    page.press("#back")
    before = page.tab.inner_html("main")
    page.visit(page.tab.url)
    assert page.tab.inner_html("main") == before
    assert page.position("yavalath").moves == ("4 4", "4 4", "3 2")


def test_a_move_changes_few_of_the_inputs_that_are_seen_from_the_movers_side(page, address):
    setup = '{"centre":7,"seat0":[1,6],"seat1":[8,11]}'
    page.visit(address, game="onitama", setup=setup, seat=["you", "you"], m=["1 A1A2"])
    page.set(ms=1, encoder="cards")
    page.press("#analysing")
    assert page.text("#added td:nth-child(2)") == ["A2", "card 7", "card 1"]


def test_bots_play_each_other_on_two_threads(page, address):
    page.visit(address, game="connect4", seat=["you", "you"])
    page.set(ms=1, threads=2, seat0="student", seat1="random")
    assert page.position("connect4").over


def test_a_bouncing_turn_by_touch_on_a_phone(browser, address):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "color_scheme": "dark"}
    page = Page(browser, reduced_motion="no-preference", **phone)
    page.visit(address, game="paper_soccer", seat=["you", "you"], m=["0", "3"])
    page.tab.tap("#board [aria-label='6']")
    expect(page.tab.locator("#actions button")).to_have_text("Take the step back")
    assert page.tab.locator("#board .legal").count() == 6  # Two of the centre's lines are drawn.
    page.photograph("phone")
    page.tab.tap("[data-move='64']")
    page.rest()
    assert page.position("paper_soccer").moves == ("0", "3", "64")
    assert page.tab.evaluate("document.documentElement.scrollWidth") == 390
    page.tab.close()


def test_logs_open_and_their_text_stays_text(page, address):
    run("match", "onitama", "mcts", "random", "--games", 2, "--evals", 9, "--save", "games.jsonl")
    saved = [json.loads(line) for line in Path("games.jsonl").read_text().splitlines()]
    page.visit(address)
    page.set(ms=1)
    page.press("#open")
    page.tab.set_input_files("#file", "games.jsonl")
    expect(page.tab.locator("#logged option")).to_have_count(2)
    page.rest()
    page.set(logged=1)
    assert page.position("onitama")[1:3] == (saved[1]["setup"], tuple(saved[1]["moves"]))

    record = records("onitama.games")[0]
    said = [
        {"id": "a", "evals": 5, "setup": record["setup"], "moves": record["moves"][:n]}
        for n in (1, 3)
    ]
    for text, message in (
        ("Standard Error Stream:\r\n" + "\r\n".join(map(json.dumps, said)), ""),
        (json.dumps(record | {"moves": [MARKUP], "players": [MARKUP, "b"]}, indent=1), "<img"),
        ("nothing", "holds no game"),
    ):
        page.press("#open")
        page.tab.fill("#pasted", text)
        page.press("#read")
        assert message in page.text("#message")[0]
        assert list(page.position("onitama").moves) == record["moves"][:3]
    page.visit(address, game=MARKUP)
    assert MARKUP in page.text("#message")[0]
    assert (page.tab.title(), page.tab.locator("img").count()) == ("pocketzero", 0)


def test_a_users_game_gets_a_plain_board_and_a_referees_log(page):
    run("new-game", "mine")
    settings = Path("mine.yaml")
    settings.write_text(settings.read_text().replace("Four in a row (6 x 6)", MARKUP))
    run("referee", "mine.hpp", "-p1", "yes a1", "-p2", "yes b2", "-l", "log.json")
    with serving("mine.hpp", "--player", "mcts:c=0.5", "--open", "log.json") as address:
        page.visit(address)
        assert page.text("#board pre") == ["0.....\n.1....\n" + "......\n" * 4 + "b2"]
        assert page.text("#active td:first-child") == ["0", "43"]
        assert page.text("#game option")[0] == MARKUP
        page.photograph("own-game")
        page.press("#analysing")
        page.set(ms=1, seat1="mcts:c=0.5")
        click_to_the_end(page, "#actions button")
    assert page.position("mine.hpp").over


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
