"""report.html in a real browser."""

from pathlib import Path

import pytest
from made_up import LEADS, MARKUP, made_up_run, released_run, stored

from pocketzero.pipeline.reporting.answers import conclusion
from pocketzero.pipeline.reporting.report import write_report
from support import ROOT

SCREENS = {"desktop": (1280, 860), "upright": (360, 740), "sideways": (740, 340)}


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


def show(tab, folder):
    write_report(folder)
    tab.goto(Path(folder.at("report.html")).as_uri())


@pytest.mark.parametrize("screen", SCREENS)
def test_a_released_run_says_first_where_its_bot_is(tab, screen):
    width, height = SCREENS[screen]
    tab.set_viewport_size({"width": width, "height": height})
    show(tab, folder := released_run(MARKUP))
    place = tab.get_by_text(f"The bot is {folder.at('bot.cpp')}").bounding_box()
    assert place["y"] + place["height"] < height
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    shown = tab.locator("#answers p, #answers code").all_inner_texts()
    assert shown == [line.strip() for line in conclusion(folder).splitlines()]
    assert (tab.inner_text("h1"), tab.locator("img").count()) == (MARKUP, 0)
    tab.screenshot(path=ROOT / f"build/screenshots/report-{screen}.png", full_page=True)


def test_a_single_iteration_is_singular_and_has_an_interval(tab):
    show(tab, stored(made_up_run(LEADS["learning"], 1)))
    assert "1 iteration and" in tab.inner_text("body")
    assert tab.locator("svg .interval").first.bounding_box()["height"] > 20


def test_the_first_chart_rises_while_the_reference_is_always_beaten(tab):
    names = "score", "score_low", "score_high", "games", "score_seat0", "score_seat1", "seconds"
    beaten = {f"reference_{name}": 1 for name in names} | {"reference_forfeits": 0}
    show(tab, stored(made_up_run(LEADS["learning"], **beaten)))
    first, second = tab.eval_on_selector_all(
        "svg polyline:not(.interval)", "lines => lines.map(l => [...l.points].map(p => p.y))"
    )[:2]
    assert len(set(second)) == 1
    assert first[17] - first[35] > 30  # In a drawing, y grows downwards.
