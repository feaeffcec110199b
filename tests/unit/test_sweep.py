"""Presets, and what is made of a tournament's games. test_faults.py runs a whole sweep."""

from dataclasses import replace
from itertools import combinations

import pytest

from pocketzero.arena.results import Played, Result
from pocketzero.conf.compose import configure
from pocketzero.conf.experiments import expand_experiment, experiment_names
from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.reporting.png import ratings_chart
from pocketzero.pipeline.reporting.tables import arm_of
from pocketzero.pipeline.sweeps.standings import Entrant, duel_rows, rating_rows
from pocketzero.pipeline.sweeps.sweep import jobs_of
from support import ROOT


@pytest.mark.parametrize("name", experiment_names())
def test_a_preset_gives_its_arms_equal_time_and_two_seeds(name):
    jobs = jobs_of(expand_experiment([f"+experiment={name.upper()}", "minutes=7"]))
    configs = {job: configure(settings) for job, settings in jobs.items()}
    arms = set(map(arm_of, jobs))
    assert len(arms) > 1
    assert len(jobs) == len({(arm_of(job), c.seed) for job, c in configs.items()}) == 2 * len(arms)
    for config in configs.values():
        assert (config.minutes, config.cores, config.run.dir) == (7, 1, f"runs/{name}")
        assert config.encoder in (None, *find_game(config.game).encoders)
    assert f"experiment={name}" in (ROOT / "docs" / "experiments.md").read_text()


def test_an_arm_is_a_job_less_its_seed():
    assert arm_of("seed=12,teacher.hidden=8,4") == "teacher.hidden=8,4"
    assert arm_of("encoder=a,seed=1,x=2") == "encoder=a,x=2"
    assert arm_of("seed=3") == ""


def won_by_a(wins):
    """Of 100 pairs."""
    games = (Played("", (str(n),), True, 0, float(n < wins), None, [], []) for n in range(100))
    return Result([(game, replace(game, a_seat=1)) for game in games], "random")


def test_duels_pool_the_seeds_whoever_was_a():
    jobs = ["e=x,seed=1", "e=y,seed=1", "e=x,seed=2", "e=y,seed=2"]
    field = [Entrant(job, 100, 1000, None) for job in jobs] + [Entrant(jobs[1], 10, 100, None)]
    wins = dict(zip(combinations(range(4), 2), (70, 50, 80, 40, 50, 70), strict=True))
    results = {pair: won_by_a(count) for pair, count in (wins | {(0, 4): 90}).items()}
    whole, early = duel_rows(field, results, "g", 1)
    assert (whole.arm, whole.opponent, whole.games) == ("e=x", "e=y", 800)
    assert [getattr(whole, key) for key in ("score", "worst", "best")] == pytest.approx(
        [0.7, 0.6, 0.8]
    )
    assert 0.65 < whole.score_low < 0.7 < whole.score_high < 0.75
    assert (early.arm, early.percent, early.score) == ("e=y", 10, pytest.approx(0.1))
    rows = rating_rows(field, results, "g", 1)
    assert [arm_of(row.job) for row in rows] == ["e=x", "e=x", "e=y", "e=y", "e=y"]
    assert rows[-1].percent == 10
    assert ratings_chart(rows).startswith(b"\x89PNG")
