"""A run's answers and its report, from made-up runs whose true strengths are known."""

import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser
from itertools import pairwise
from statistics import fmean

import pytest
from made_up import LEADS, made_up_run, released_run, stored

from pocketzero.arena.rating import ratings
from pocketzero.conf.compose import configure
from pocketzero.pipeline.reporting.answers import answers
from pocketzero.pipeline.reporting.diagnosis import diagnose
from pocketzero.pipeline.reporting.events import Message, Reporter
from pocketzero.pipeline.reporting.report import write_report
from pocketzero.pipeline.reporting.summary import Rung, Summary
from pocketzero.pipeline.reporting.svg import BOTTOM, LEFT, RIGHT, TOP, plot
from pocketzero.pipeline.reporting.trend import Trend
from pocketzero.storage.run import RunState


@pytest.mark.parametrize("kind", LEADS)
def test_the_diagnosis_tells_the_kinds_of_run_apart(kind):
    runs = [made_up_run(LEADS[kind], seed=seed) for seed in range(20)]
    found = [diagnose(replace(state, finished=[])).kind for state in runs]
    assert found.count(kind) >= 16


def test_a_run_is_not_given_up_while_its_learning_rate_has_yet_to_fall():
    state = made_up_run(LEADS["stalled"])
    *_, learning, advice = answers(stored(state), state)
    assert (learning.headline, learning.is_trouble) == ("This run gains little for now.", False)
    assert advice.headline == "Let it run on."


def test_too_few_games_do_not_pass_for_a_stall():
    runs = [made_up_run(LEADS["learning"], 12, seed, rating_games=4) for seed in range(20)]
    found = [diagnose(replace(state, finished=[])).kind for state in runs]
    assert found.count("unclear") >= 10
    assert found.count("stalled") <= 1


def test_luck_at_the_gate_lifts_the_rating_but_not_the_trend():
    runs = [made_up_run(lambda a, b: 0, seed=seed) for seed in range(100)]
    assert fmean(ratings(37, state.matches)[36].elo for state in runs) > 25
    assert abs(fmean(Trend(state.matches, 36).gain(36).elo for state in runs)) < 15


def test_the_trends_intervals_hold_the_true_gains():
    trends = [Trend(made_up_run(LEADS["learning"], seed=seed).matches, 36) for seed in range(100)]
    for over, truth in {0: 360, 18: 180}.items():
        gains = [trend.gain(36, over) for trend in trends]
        assert sum(gain.low <= truth <= gain.high for gain in gains) >= 90


def test_a_progress_line_has_the_charts_elo_and_a_new_diagnosis_is_said_once():
    events = []
    reporter = Reporter(events.append)
    for iterations in range(1, 21):
        state = made_up_run(lambda a, b: 30 * (a - b), iterations)
        reporter.iteration(state, None)
    assert f"Elo {Trend(state.matches, 20).gain(20).elo:+5.0f} +/-" in str(events[-1])
    (said,) = (event for event in events if isinstance(event, Message))
    assert said.text.startswith("This run is still learning. From iteration 6 to 12")


def test_a_run_whose_gain_is_near_the_noise_does_not_keep_changing_its_verdict():
    events, kinds = [], []
    reporter = Reporter(events.append)
    for iterations in range(12, 37):
        state = made_up_run(lambda a, b: 2 * (a - b), iterations)
        reporter.iteration(state, None)
        kinds.append(diagnose(state).kind)
    assert "unclear" in kinds
    said = [event.text.partition(".")[0] for event in events if isinstance(event, Message)]
    assert not any("cannot tell" in verdict for verdict in said)
    assert all(one != other for one, other in pairwise(said))


@pytest.mark.parametrize(
    ("kind", "iterations", "learn_seconds", "words", "minutes"),
    [
        ("learning", 36, 1, "Train for longer.\n  More cores would help.", 20),
        ("learning", 36, 4.5, "would help little, and a GPU may help more", 20),
        ("learning", 5, 1, "Train for longer to find out.", 20),
        ("stalled", 36, 1, "other input sets: scalars", None),
    ],
)
def test_the_advice_follows_what_was_measured(kind, iterations, learn_seconds, words, minutes):
    state = made_up_run(LEADS[kind], iterations, learn_seconds=learn_seconds)
    state.finished = []
    folder = stored(state, "my 'run'")
    advice = answers(folder, state)[-1]
    assert words in str(advice)
    config = configure(shlex.split(advice.command)[2:])
    if minutes:
        assert (config.run.dir, config.minutes) == (folder.path, minutes)
    else:
        assert config.run.dir != folder.path
        assert f"from={folder.path}" in shlex.split(advice.command)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.55, 0.9, "It beats her when that has 4 times its time."),
        (0.1, 0.45, "It loses to her when that has 4 times its time."),
        (0.45, 0.6, "It is about level with her when that has 4 times its time."),
        (0.45, 0.95, "Its 10 games against her are too few to tell who is stronger."),
    ],
)
def test_a_verdict_on_strength_needs_its_whole_interval(low, high, verdict):
    folder = released_run("run")
    summary = Summary.read(folder)
    result = vars(summary.strength) | {"opponent": "her", "score_low": low, "score_high": high}
    replace(summary, ladder=[Rung(odds=4, **result)]).save(folder)
    assert answers(folder, RunState.read(folder))[1].headline.endswith(verdict)


@pytest.mark.parametrize(
    ("iterations", "words"), [(0, "no bot yet"), (1, "too short to tell"), (36, "in circles")]
)
def test_the_report_stands_alone_and_its_text_stays_text(iterations, words):
    folder, tags = stored(made_up_run(LEADS["circling"], iterations)), []
    write_report(folder)
    page, parser = folder.read("report.html").decode(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.feed(page)
    assert words in page
    assert "&lt;img" in page
    assert tags.count("svg") == (5 if iterations else 0)
    assert not {"script", "link", "img", "src", "href"} & set(tags)
    assert not re.search(r"url\(", page)


def test_a_plot_puts_its_points_on_its_scale():
    history = [{"score": 0.0}, {}, {"score": 0.4, "score_low": 0.2, "score_high": 1.0}]
    drawn = plot("", "", history, {"score": "", "absent": "none"}, ".0%")
    (curve,), level = drawn.curves, {text: y for y, text in drawn.y_ticks}
    assert (level["0%"], level["100%"]) == (BOTTOM, TOP)
    assert curve.points == [(LEFT, BOTTOM), (RIGHT, level["40%"])]
    assert curve.band == [(RIGHT, level["20%"]), (RIGHT, TOP)]


def test_a_run_that_makes_no_bot_names_its_teacher_and_both_seats():
    folder = released_run("run")
    replace(Summary.read(folder), bot=None, student=None, limit=None).save(folder)
    folder.delete("bot.cpp")
    where, strength, *_ = answers(folder, RunState.read(folder))
    assert where.headline == f"The teacher is {folder.at('teacher.safetensors')}."
    assert "As seat 1" in str(strength)
