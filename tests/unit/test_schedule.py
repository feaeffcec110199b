import math
from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocketzero.pipeline.plan import schedule as pacing
from pocketzero.pipeline.plan.schedule import Terms, ending_within, least_extended, schedule

TERMS = st.builds(
    lambda seconds, flags, book_share: Terms(seconds, *flags, book=book_share * seconds),
    st.floats(0.6, 6e8),
    st.tuples(st.booleans(), st.booleans(), st.booleans()),
    st.floats(0, 0.5),
)


def plain(minutes):
    return Terms(60 * minutes, makes_bot=True, has_bot=False, outside_reference=False)


@given(TERMS, st.floats(0, 1.5))
def test_the_parts_add_up_to_at_most_the_runs_time(terms, share):
    times = schedule(terms, ended=share * terms.seconds)
    assert min(times.training_ends, *astuple(times.ending)) >= 0
    assert times.book >= 0
    assert times.training_ends + times.book + times.ending.seconds <= terms.seconds * (1 + 1e-9)
    now = min(share, 1) * times.training_ends
    assert now + times.ending_at(now).seconds <= terms.seconds * (1 + 1e-9)


@given(TERMS.filter(lambda terms: terms.seconds > 300), st.floats(0, 2))
def test_the_iterations_end_with_the_training(terms, gate_seconds):
    times, now, done = schedule(terms), 10, 0
    while turn := times.next_iteration(done, now, gate_seconds):
        now, done = now + turn.seconds, turn.number
        if turn.is_last:
            break
    assert times.training_ends - times.iteration <= now <= times.training_ends
    assert done <= pacing.MOST_ITERATIONS + pacing.WARM_UP_ITERATIONS


def test_ten_minutes_are_divided_as_the_module_says():
    times = schedule(replace(plain(10), book=30))
    assert str(times) == (
        "Of the run's 10:00, training goes on until 7:53, in iterations of 17 s. Then: the book "
        "0:30, distilling 0:43, choosing the student 0:29, verifying 0:10, the closing match 0:15."
    )
    assert "8:23  distilling" in pacing.__doc__


def test_a_short_extension_of_a_run_leaves_time_to_train():
    whole = schedule(plain(70)).ending
    assert whole.seconds > 600
    assert schedule(plain(70), ended=3600).ending.seconds == pytest.approx(300)
    assert least_extended(plain(70), 4190) > 4200
    assert schedule(plain(70), ended=4190).ending == whole  # Its bot is made again, in full.


@pytest.mark.parametrize(("minutes", "challenge"), [(60, 0), (70, 105), (math.inf, 20)])
def test_time_to_play_an_interim_bot_is_kept_only_if_training_lasts_until_one(minutes, challenge):
    terms = pacing.with_interim_bots(plain(minutes), every=3000)
    assert schedule(terms).ending.challenge == challenge


def test_the_book_makes_up_for_training_that_ends_late():
    times = schedule(replace(plain(10), book=30))
    assert [times.book_seconds(now) for now in (400, 483, 600)] == pytest.approx([30, 20, 0])


def test_a_counted_run_limits_only_its_matches():
    times = schedule(plain(math.inf))
    assert times.training_ends == times.cut_off(0, has_a_teacher=True) == math.inf
    ending = times.ending_at(100)
    assert ending == ending_within(plain(math.inf), math.inf)
    assert (ending.distilling, ending.choosing, ending.closing) == (math.inf, 20, 20)


def test_training_that_ends_late_takes_its_time_from_the_students():
    times = schedule(plain(10))
    assert times.ending_at(540).seconds == pytest.approx(60)
    assert times.ending_at(595).seconds == pytest.approx(25 + 72 / 4)


@pytest.mark.parametrize(("minutes", "workers"), [(2, 2), (60, 2), (60, 64), (6000, 256)])
def test_a_run_has_many_nets_early_and_no_flood_of_shards(minutes, workers):
    times, now, ends = schedule(plain(minutes)), 10, []
    while now < times.training_ends:
        seconds = pacing.round_seconds(now, times.iteration, workers, shortest=0.2)
        assert workers / seconds <= pacing.MOST_SHARDS_A_SECOND
        ends.append(now := now + seconds)
    assert sum(end < times.training_ends / 2 for end in ends) > 70
    assert len(ends) < 3000
