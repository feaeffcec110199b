"""Serve the play page, and drive it in a real browser. Screenshots go to build/screenshots."""

import shutil
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from pocketzero.engine.definition.game import find_game
from pocketzero.engine.rules.positions import load_rules
from support import COMMAND, ROOT

CHROMIUM = "chromium-headless-shell"
MARKUP = "<img src=x onerror=document.title='run'>"
ONLY_LOOPBACK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
CHANGE = "(node, value) => { node.value = value; node.dispatchEvent(new Event('change')) }"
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


@contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which(CHROMIUM), args=ONLY_LOOPBACK)


class Page:
    """Notes as faults a script's error, a broken security policy, and a request to another host."""

    def __init__(self, browser, **options):
        options = {"viewport": {"width": 1440, "height": 860}, "reduced_motion": "reduce"} | options
        self.tab, self.faults = browser.new_page(**options), []
        self.tab.set_default_timeout(120_000)
        self.tab.on("pageerror", lambda error: self.faults.append(error))
        self.tab.on("console", lambda m: "Policy" in m.text and self.faults.append(m.text))
        self.tab.on("request", lambda r: "//127.0.0.1:" in r.url or self.faults.append(r.url))

    def visit(self, address, **fields):
        self.tab.goto("about:blank")
        self.tab.goto(address + ("#" + urlencode(fields, doseq=True) if fields else ""))
        self.rest()

    def reload(self):
        self.tab.reload()
        self.rest()

    def rest(self):
        self.tab.wait_for_selector("body[aria-busy=false]")

    def press(self, selector, index=0):
        self.tab.locator(selector).nth(index).click(force=True)
        self.rest()

    def set(self, **values):
        for name, value in values.items():
            self.tab.eval_on_selector(f"#{name}", CHANGE, value)
        self.rest()

    def paste(self, text):
        self.press("#open")
        self.tab.fill("#pasted", text)
        self.press("#read")

    def choose_file(self, path):
        self.press("#open")
        self.tab.set_input_files("#file", path)
        self.tab.wait_for_selector("#opener", state="hidden")
        self.rest()

    def says(self, selector):
        return " ".join(self.text(selector))

    def text(self, selector):
        return self.tab.locator(selector).all_text_contents()

    def link(self):
        return parse_qs(urlsplit(self.tab.evaluate("location.href")).fragment)

    def position(self, name):
        link = self.link()
        return load_rules(find_game(name)).position(link.get("m", []), link.get("setup", [""])[0])

    def photograph(self, name):
        self.tab.screenshot(path=ROOT / "build" / "screenshots" / f"{name}.png", full_page=True)
