"""How a run divides its time. All of its pacing is here, as pure functions of the settings.

Ten minutes for a game with an arena go like this:

    0:00  start-up, then iterations that grow from 3 to 17 s, in rounds of 0.2 to 3 s
    7:53  growing the opening book, 30 s
    8:23  distilling the students, 43 s
    9:06  their matches, which choose one, 29 s
    9:35  verifying the bot, 10 s
    9:45  the closing match against the reference, and the ladder, 15 s

A run that counts iterations has infinite seconds, and only its matches have time limits.
"""

import math
from dataclasses import astuple, dataclass, replace

# Training.
ITERATIONS = 36  # An iteration usually lasts the run's time divided by this.
SHORTEST_ITERATION, LONGEST_ITERATION = 4.0, 120.0  # Bounds on an iteration's usual seconds.
MOST_ITERATIONS = 500  # Iterations grow longer to stay under this count, to keep the record small.
WARM_UP_ITERATIONS = 10  # The first nets change quickly, so the first iterations are shorter.
# A round is some shards, the training on them, and the new net's way to the workers. A value moves
# only a few plies back through the game with each new net, so early rounds are very short.
ROUND_SHARE = 0.015  # A round lasts this share of the run so far.
FEWEST_ROUNDS = 5  # In an iteration.
MOST_SHARDS_A_SECOND = 50  # Rounds are long enough to keep all workers together within this.
HANDOVER_SHARE = 0.08  # The largest share of a round for handing its net to the workers.
CHECK_SECONDS = 3.0  # The learner checks its units at most this often within an iteration.
ADOPTION_SHARE = 0.4  # The largest share of the time left for learning what `from=` gave.
LEAST_GRACE = 5.0  # The last iteration may run over by at least these seconds.
FIRST_NET_SECONDS = 60.0  # Every run gets this long after Ray's start to train its first net.

# The small books whose leaves self-play starts from. Each iteration sketches one.
SKETCHED_A_SECOND = 30  # Its positions, for each second of the iteration.
SMALLEST_SKETCH, LARGEST_SKETCH = 50, 3000
COUNTED_SKETCH = 200
SKETCH_SHARE = 0.1  # A sketch stops after this share of an iteration.

# The gate.
GATE_SHARE = 0.12  # The most time for a gate match, as a share of an iteration.
SHORTEST_GATE_MATCH = 0.6  # It may always take these seconds.
REFERENCE_SHARE = 0.03  # The share of an iteration for games against the reference.
SHORTEST_REFERENCE, LONGEST_REFERENCE = 0.3, 6.0  # Bounds on the reference games' seconds.

# The ending.
SHORTEST_BOOK = 20.0  # A run that was stopped starts Ray again for no fewer seconds of its book.
STUDY_SHARE = 0.12  # The share of the run for distilling students and choosing one.
LONGEST_STUDY = 3600.0  # The most seconds for distilling students and choosing one.
CHOOSING_SHARE = 0.4  # The share of the students' time for their matches. Distilling gets the rest.
DIVISION_SHARE = 0.03  # The share of `book`'s time for the matches between sizes of the book.
LEAST_STUDY_SHARE = 0.25  # Of the students' time is theirs, however late training ends.
VERIFY_SECONDS = 10.0  # About what it takes to compile and check a bot.
MATCH_SHARE = 0.025  # The share of the run for the closing match.
SHORTEST_MATCH, LONGEST_MATCH = 2.0, 300.0  # Bounds on the closing match's seconds.
COUNTED_MATCH = 20.0  # Seconds for the closing match, and for choosing, in a counted run.
ARENA_SLOWER = 4  # The closing match lasts this many times as long on the arena's clock.
# A new bot plays the present one for the closing match's usual time, but at least these seconds.
SHORTEST_CHALLENGE = 15.0
PLIES_A_GAME = 50  # What a match is taken to need, when its time a move is chosen.
LEAST_MS = 0.25  # The least time a move that is chosen.
SHORTEST_EXTENSION = 30.0  # The fewest seconds of start-up and training that justify another bot.

# The bots that a long run makes on its way.
INTERIM_SHARE = 0.08  # The share of the interval between two bots that goes to making one.
INTERIM_QUIET_SHARE = 0.1  # No bot starts within this share of an interval before training ends.


@dataclass(frozen=True)
class Terms:
    """All that a schedule depends on, besides the time that is used."""

    seconds: float  # The length of the whole run.
    makes_bot: bool
    has_bot: bool  # There will be an earlier bot, which the new one must beat.
    outside_reference: bool  # The reference is a program, which is played on the arena's clock.
    book: float = 0  # The seconds for growing the opening book.


@dataclass(frozen=True)
class Ending:
    """The seconds for each step after training."""

    distilling: float
    choosing: float
    verifying: float
    challenge: float
    closing: float

    @property
    def seconds(self) -> float:
        return float(sum(astuple(self)))


@dataclass(frozen=True)
class Schedule:
    """A run's deadlines. They are on the run's clock, which adds up over restarts."""

    terms: Terms
    training_ends: float
    iteration: float  # The seconds of a full-length iteration.
    ending: Ending
    book: float  # The seconds for the opening book, between training and the ending.

    @property
    def run_ends(self) -> float:
        return self.terms.seconds

    def iteration_seconds(self, done: int) -> float:
        """Return the seconds of the next iteration, when `done` iterations are finished."""
        return self.iteration * min(1, (done + 2) / WARM_UP_ITERATIONS)

    def next_iteration(self, done: int, now: float, gate_seconds: float) -> Turn | None:
        """Return the timed iteration that begins now, or None if too little time is left for one.

        `gate_seconds` is what the latest gate took.
        """
        seconds = self.iteration_seconds(done)
        left = self.training_ends - now
        if done and left <= seconds / 3:
            return None
        if left >= 1.5 * seconds:
            return Turn(done + 1, seconds, is_last=False)
        # Nothing runs beside the last round and the last gate, so they must end in time too.
        return Turn(
            done + 1, max(1, left - gate_seconds - seconds / FEWEST_ROUNDS / 2), is_last=True
        )

    def adoption_seconds(self, now: float) -> float:
        """Return the most seconds for learning what `from=` gave."""
        return max(1, ADOPTION_SHARE * (self.run_ends - now))

    def cut_off(self, started: float, has_a_teacher: bool) -> float:
        """Return when training is ended, whatever it is doing. Ray was up at `started`."""
        moment = self.training_ends + max(LEAST_GRACE, self.iteration / 2)
        if has_a_teacher:
            return moment
        return max(moment, self.run_ends + LEAST_GRACE, started + FIRST_NET_SECONDS)

    def book_seconds(self, now: float) -> float:
        """Return the seconds for a book that begins now. It makes up for training that was late."""
        return _within(self.training_ends + self.book - now, 0, self.book)

    def ending_at(self, now: float) -> Ending:
        """Return the ending that begins now. The students gain or lose what training has."""
        if self.run_ends == math.inf:
            return ending_within(self.terms, math.inf)
        study = self.ending.distilling + self.ending.choosing
        least = self.ending.seconds - (1 - LEAST_STUDY_SHARE) * study
        return ending_within(self.terms, max(self.run_ends - now, least))

    def __str__(self) -> str:
        steps = {
            "the book": self.book,
            "distilling": self.ending.distilling,
            "choosing the student": self.ending.choosing,
            "verifying": self.ending.verifying,
            "playing the present bot": self.ending.challenge,
            "the closing match": self.ending.closing,
        }
        listed = ", ".join(
            f"{name} {_clock(seconds)}" for name, seconds in steps.items() if seconds
        )
        training = f"until {_clock(self.training_ends)}, in iterations of {self.iteration:.0f} s"
        return f"Of the run's {_clock(self.run_ends)}, training goes on {training}. Then: {listed}."


@dataclass(frozen=True)
class Turn:
    """One iteration's share of the time."""

    number: int
    seconds: float
    is_last: bool

    @property
    def sketched_positions(self) -> int:
        if self.seconds == math.inf:
            return COUNTED_SKETCH
        return round(_within(SKETCHED_A_SECOND * self.seconds, SMALLEST_SKETCH, LARGEST_SKETCH))

    @property
    def sketch_seconds(self) -> float:
        return SKETCH_SHARE * self.seconds

    @property
    def gate_match_seconds(self) -> float:
        return max(SHORTEST_GATE_MATCH, GATE_SHARE * self.seconds)

    @property
    def reference_seconds(self) -> float:
        return _within(REFERENCE_SHARE * self.seconds, SHORTEST_REFERENCE, LONGEST_REFERENCE)


def schedule(terms: Terms, ended: float = 0) -> Schedule:
    """Divide a run's time between training and the ending.

    When a finished run is extended, `ended` is the time on its clock at which it finished.
    """
    seconds = _checks(terms).seconds
    book = terms.book
    if terms.makes_bot:
        study = min(STUDY_SHARE * terms.seconds, LONGEST_STUDY)
        if ended and terms.seconds >= least_extended(terms, ended):
            # The book gets its share of the added time, and half of the rest is for training.
            book *= 1 - ended / terms.seconds
            study = _within((terms.seconds - ended - book) / 2 - seconds, 0, study)
        seconds += study
    ending = ending_within(terms, min(seconds, terms.seconds))
    book = min(book, max(0, terms.seconds - ending.seconds)) if terms.seconds < math.inf else book
    return Schedule(
        terms,
        training_ends=max(0, terms.seconds - ending.seconds - book),
        iteration=_iteration(terms.seconds),
        ending=ending,
        book=book,
    )


def last_interim_start(training_ends: float, every: float) -> float:
    """Return the latest start of an interim bot. A later one would come just before the last."""
    return training_ends - INTERIM_QUIET_SHARE * every


def with_interim_bots(terms: Terms, every: float) -> Terms:
    """Return the terms of a run that starts on a bot after each `every` seconds of its training."""
    makes_one = every < last_interim_start(schedule(terms).training_ends, every)
    return replace(terms, has_bot=terms.has_bot or makes_one)


def ending_within(terms: Terms, seconds: float) -> Ending:
    """Divide these seconds among the steps after training. Too few shorten them all alike."""
    checks = _checks(terms)
    if seconds < checks.seconds:
        return Ending(*(part * seconds / checks.seconds for part in astuple(checks)))
    if not terms.makes_bot:
        return checks
    if seconds == math.inf:
        return replace(checks, distilling=math.inf, choosing=COUNTED_MATCH)
    study = seconds - checks.seconds
    return replace(checks, distilling=study * (1 - CHOOSING_SHARE), choosing=study * CHOOSING_SHARE)


def book_ending(terms: Terms) -> Ending:
    """Return the steps after the `book` command's growth. It distils nothing, and has no rival."""
    checks = _checks(replace(terms, has_bot=False))
    return replace(checks, choosing=min(DIVISION_SHARE * terms.seconds, LONGEST_MATCH))


def least_extended(terms: Terms, used: float) -> float:
    """Return the smallest total budget, in seconds, with which a finished run trains further."""
    checks = _checks(replace(terms, seconds=used))
    return used + checks.seconds + _iteration(used) + SHORTEST_EXTENSION


def affordable_ms(core_seconds: float, games: int, longest_ms: float) -> float:
    """Return the time a move that a match of about these games can afford, up to the longest."""
    return round(_within(1000 * core_seconds / (games * PLIES_A_GAME), LEAST_MS, longest_ms), 2)


def round_seconds(now: float, iteration: float, workers: int, shortest: float) -> float:
    """Return the seconds of a round that begins now, in an iteration of so many seconds."""
    usual = min(ROUND_SHARE * now, iteration / FEWEST_ROUNDS)
    return min(max(usual, shortest, workers / MOST_SHARDS_A_SECOND), iteration)


def _checks(terms: Terms) -> Ending:
    """Return the ending without the students' time. The students get what these steps leave."""
    match = COUNTED_MATCH
    if terms.seconds < math.inf:
        match = _within(MATCH_SHARE * terms.seconds, SHORTEST_MATCH, LONGEST_MATCH)
    return Ending(
        distilling=0,
        choosing=0,
        verifying=VERIFY_SECONDS if terms.makes_bot else 0,
        challenge=max(SHORTEST_CHALLENGE, match) if terms.makes_bot and terms.has_bot else 0,
        closing=match * ARENA_SLOWER if terms.outside_reference else match,
    )


def _iteration(run_seconds: float) -> float:
    usual = _within(run_seconds / ITERATIONS, SHORTEST_ITERATION, LONGEST_ITERATION)
    return max(usual, run_seconds / MOST_ITERATIONS)


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
