"""Presets, a tournament's results and a search's choices. faults/ runs whole ones."""

import math
from dataclasses import replace
from itertools import combinations
from statistics import median

import pytest

from pocketzero.arena.results import Played, Result
from pocketzero.conf.compose import configure
from pocketzero.conf.files import ConfigFiles
from pocketzero.conf.request import read_request
from pocketzero.conf.sweeper import Optuna
from pocketzero.engine.definition.game import find_game
from pocketzero.pipeline.reporting.png import ratings_chart
from pocketzero.pipeline.reporting.tables import arm_of
from pocketzero.pipeline.sweeps.sampler import next_trial
from pocketzero.pipeline.sweeps.standings import Entrant, duel_rows, rating_rows
from pocketzero.pipeline.sweeps.sweep import in_turn, named_points
from pocketzero.pipeline.sweeps.trials import Trial, best_scored, describe_finalists
from support import ROOT


def configs_of(*words):
    request = read_request(words, multirun=True)
    return {
        job: configure(request.overrides(point)) for job, point in named_points(request).items()
    }


@pytest.mark.parametrize("name", ConfigFiles().options("experiment"))
def test_a_preset_gives_its_arms_equal_time_and_two_seeds(name):
    configs = configs_of(f"+experiment={name.upper()}", "minutes=7")
    arms = set(map(arm_of, configs))
    assert len(arms) > 1
    seeds = {(arm_of(job), config.seed) for job, config in configs.items()}
    assert len(configs) == len(seeds) == 2 * len(arms)
    for config in configs.values():
        assert (config.minutes, config.cores, config.run.dir) == (7, 1, f"runs/{name}")
        assert config.encoder in (None, *find_game(config.game).encoders)
    assert f"experiment={name}" in (ROOT / "docs" / "experiments.md").read_text()


def test_a_sweeps_arms_take_turns():
    order = in_turn(configs_of("game=oware", "encoder=a,b", "seed=1,2"))
    assert order == [f"encoder={arm},seed={seed}" for seed in (1, 2) for arm in "ab"]


def test_an_arm_is_a_job_less_its_seed():
    assert arm_of("seed=12,teacher.hidden=8,4") == "teacher.hidden=8,4"
    assert arm_of("encoder=a,seed=1,x=2") == "encoder=a,x=2"
    assert arm_of("seed=3") == ""


def won_by_a(wins):
    """Of 100 pairs."""
    games = (
        Played("", (str(n),), True, 0, float(n < wins), None, [0, 0], [1, 1]) for n in range(100)
    )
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


def test_a_search_closes_in_on_the_best_settings():
    words = ["learner.rate=tag(log,interval(1e-5,1))", "learner.batch=interval(2,1000)"]
    words += ["learner.reuse=range(1,9)", "teacher.hidden=[8],[16,4]", "hydra/sweeper=optuna"]
    request = read_request(words)
    trials, misses = [], []
    for _ in range(50):
        trial = next_trial(request.axes, trials, Optuna())
        rate = float(trial.point["learner.rate"])
        misses.append(abs(math.log10(rate / 1e-3)))
        if trial.number % 10:  # The others have failed.
            trial.result = replace(won_by_a(50).figures(), score=1 / (1 + misses[-1]))
        trials.append(trial)
    assert median(misses[-20:]) < 0.6  # Random draws miss by 1.25.
    assert {int(trial.point["learner.reuse"]) for trial in trials} <= set(range(1, 9))
    assert {trial.point["teacher.hidden"] for trial in trials} == {"[8]", "[16,4]"}
    assert all(2 <= int(trial.point["learner.batch"]) <= 1000 for trial in trials)
    assert next_trial(request.axes, trials[:30], Optuna()).point == trials[30].point


def test_only_fresh_games_rank_the_finalists():
    scores = {1: (60, 62), 2: (80, 55), 3: (40, None), 4: (None, None)}
    trials = [
        Trial(number, {"seed": str(number)}, *(wins and won_by_a(wins).figures() for wins in both))
        for number, both in scores.items()
    ]
    assert [trial.number for trial in best_scored(trials, 2)] == [2, 1]
    lines = describe_finalists(trials, "mcts").splitlines()
    assert lines[1].startswith("trial-001  62.0%")
    assert lines[3].startswith("trial-002  55.0%")
    assert "either may be the better" in lines[-1]
