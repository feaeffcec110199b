"""report.html, from made-up runs whose true strengths are known."""

import json
import random
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from pocketzero.arena.statistics import expected_score
from pocketzero.pipeline.reporting.diagnosis import diagnose
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.svg import BOTTOM, LEFT, RIGHT, TOP, plot
from pocketzero.storage.fingerprint import Fingerprint
from pocketzero.storage.folder import Folder
from pocketzero.storage.records import MatchRecord
from pocketzero.storage.run import RunState
from support import iteration_record

MARKUP = "<script>alert(1)</script>"
LEADS = {  # The Elo of net a over an earlier net b.
    "learning": lambda a, b: 10 * (a - b),
    "stalled": lambda a, b: 30 * (min(a, 10) - min(b, 10)),
    "worsening": lambda a, b: 10 * (b - a),
    "circling": lambda a, b: 60 if a - b < 3 else 0,
}


def made_up_run(lead, iterations=36, seed=1):
    """Its matches are paired as the gate pairs them."""
    chance = random.Random(seed)
    state = RunState("id", Fingerprint(MARKUP, "0"), Fingerprint("cells", "0"), [16], [])
    for a in range(1, iterations + 1):
        opponents = {state.best: 400}
        opponents.setdefault(max(0, a - 4) if a % 2 else a // 2, 100)
        for b, games in opponents.items():
            score = sum(chance.random() < expected_score(lead(a, b)) for _ in range(games)) / games
            state.matches.append(MatchRecord(a, b, games, score))
        gate = state.matches[-len(opponents)].score
        state.best = a if gate > 0.5 else state.best
        times = {"seconds": 5, "gate_seconds": 1, "run_seconds": 9 + 5 * a}
        state.history.append(iteration_record(positions=1000, gate_score=gate, loss=1 / a, **times))
    return state


@pytest.mark.parametrize("kind", LEADS)
def test_the_diagnosis_tells_the_kinds_of_run_apart(kind):
    found = [diagnose(made_up_run(LEADS[kind], seed=seed)).kind for seed in range(20)]
    assert found.count(kind) >= 16


@pytest.mark.parametrize(
    ("iterations", "words"), [(0, "It takes"), (1, "It takes"), (36, "in circles")]
)
def test_the_report_stands_alone_and_its_text_stays_text(iterations, words):
    folder, tags = Folder.local(Path("run")), []
    made_up_run(LEADS["circling"], iterations).save(folder)
    config = {"reference": MARKUP, "gate": {"reference_ms": 1, "evals": 64}}
    folder.write("config.yaml", json.dumps(config).encode())
    write_report(folder)
    page, parser = folder.read("report.html").decode(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(page)
    assert words in page
    assert "&lt;script&gt;" in page
    assert tags.count("svg") == (5 if iterations else 0)
    assert not {"script", "link", "img"} & set(tags)
    assert not re.search(r"src=|href=|url\(", page)


def test_a_plot_puts_its_points_on_its_scale():
    history = [{"score": 0.0}, {}, {"score": 0.4, "score_low": 0.2, "score_high": 1.0}]
    drawn = plot("", "", history, {"score": "", "absent": "none"}, ".0%")
    (curve,), level = drawn.curves, {text: y for y, text in drawn.y_ticks}
    assert (level["0%"], level["100%"]) == (BOTTOM, TOP)
    assert curve.points == [(LEFT, BOTTOM), (RIGHT, level["40%"])]
    assert curve.band == [(RIGHT, level["20%"]), (RIGHT, TOP)]
