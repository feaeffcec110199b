"""When the loop's stages take their turns: by the clock, or by counted work."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace

from pocketzero.learner.recipe import Pacing
from pocketzero.pipeline.plan.replayed import Replayed, find_replayed
from pocketzero.pipeline.plan.schedule import (
    CHECK_SECONDS,
    FEWEST_ROUNDS,
    HANDOVER_SHARE,
    Turn,
    round_seconds,
)
from pocketzero.pipeline.training.learner_client import LearnerClient, TrainingRound
from pocketzero.pipeline.training.stages import Stages

HEAD_START = 0.5  # A run with `from=` begins this far along the learning rate's decay.


class Pace(ABC):
    """Decides when iterations and training rounds begin, and sizes self-play's shards."""

    def __init__(self, stages: Stages, learner: LearnerClient) -> None:
        self._stages, self._learner = stages, learner
        self._plan, self._state, self._feed = stages.plan, stages.state, stages.feed

    @abstractmethod
    def iterations(self) -> Iterator[Turn]:
        """Yield each iteration when it is to begin."""

    @abstractmethod
    def rounds(self, turn: Turn) -> Iterator[TrainingRound]:
        """Yield each of an iteration's training rounds, once self-play has its shards."""

    @abstractmethod
    def _round_seconds(self, iteration_seconds: float) -> float:
        """Return the seconds of a round that begins now."""

    def set_self_play(self, iteration_seconds: float, progress: float) -> None:
        """Size the shards for an iteration of this length. `progress` runs from 0 to 1."""
        method = self._plan.method
        seconds = self._round_seconds(iteration_seconds)
        against_random = self._state.inherited is None and method.plays_against_random(progress)
        order = replace(self._feed.order, seconds=seconds, against_random=against_random)
        if seconds < math.inf:
            history = self._state.history
            last = self._learner.last_round or (history[-1].learning if history else None)
            positions = method.shard_positions(seconds / self._feed.backlog, last)
            order = replace(order, positions=positions)
        self._feed.follow(order)

    def _renew_starts(self, turn: Turn) -> Future[None]:
        """Have a worker find where the games of self-play's net go, once that is trained."""
        guide = self._feed.order.player if self._state.is_trained else None
        return self._stages.starts.renew(guide, turn)

    def _rate_progress(self, progress: float) -> float:
        """Return how far the learning rate has decayed. High rates would harm a trained net."""
        if self._state.inherited is None:
            return progress
        return HEAD_START + (1 - HEAD_START) * progress


class CountedPace(Pace):
    """Runs the stages one after another, so that the same seed gives the same teacher."""

    def iterations(self) -> Iterator[Turn]:
        count = self._plan.config.iterations or 0
        while self._state.iteration < count:
            number = self._state.iteration + 1
            self._stages.reporter.stage(f"iteration {number}", minor=True)
            yield Turn(number, math.inf, is_last=number == count)
            self._stages.gate.finish()

    def rounds(self, turn: Turn) -> Iterator[TrainingRound]:
        progress = (turn.number - 1) / (self._plan.config.iterations or 1)
        self.set_self_play(turn.seconds, progress)
        self._stages.workers.result(self._renew_starts(turn))
        while not self._learner.has_learned:  # Damaged shards teach nothing.
            shards = self._feed.play_counted(self._learner.shards)
            yield TrainingRound(shards, Pacing(self._rate_progress(progress)))

    def _round_seconds(self, iteration_seconds: float) -> float:
        return math.inf


class ReplayPace(CountedPace):
    """Gives each iteration its share of another run's shards. No games are played for them."""

    def __init__(self, stages: Stages, learner: LearnerClient, replayed: Replayed) -> None:
        super().__init__(stages, learner)
        self._replayed = replayed

    def rounds(self, turn: Turn) -> Iterator[TrainingRound]:
        replayed, store = self._replayed, self._stages.store
        progress = (turn.number - 1) / replayed.iterations
        while not self._learner.has_learned:  # Damaged shards teach nothing.
            first = self._learner.shards
            names = replayed.next_names(self._state, first)
            for number, name in enumerate(names, first):
                if number not in store:
                    store.publish(replayed.folder.read(name), number)
            shards = range(first, first + len(names))
            yield TrainingRound(shards, Pacing(self._rate_progress(progress)))


class TimedPace(Pace):
    """Runs the stages side by side, in iterations whose length the schedule sets."""

    _handover = math.inf  # The fewest seconds that it has taken to hand a net to the workers.

    def iterations(self) -> Iterator[Turn]:
        stages, done = self._stages, self._state.iteration
        while turn := stages.schedule.next_iteration(done, stages.clock(), self._gate_seconds()):
            yield self._begin(turn)
            done = turn.number
            if turn.is_last:
                break
        self._feed.follow(replace(self._feed.order, until=0))
        stages.gate.finish()
        # With no trained net there is no bot to make, so train on until the supervisor ends it.
        while not self._state.is_trained:
            done = self._state.iteration
            yield self._begin(
                Turn(done + 1, stages.schedule.iteration_seconds(done), is_last=False)
            )
            stages.gate.finish()

    def rounds(self, turn: Turn) -> Iterator[TrainingRound]:
        """Yield rounds until the turn's time is up, one round is done and the gate is free."""
        stages, clock = self._stages, self._stages.clock
        end = clock() + turn.seconds
        due = clock()  # The earliest start of the next round.
        check_due = clock()

        def has_a_round() -> bool:
            return clock() >= min(due, end) and stages.store.end > self._learner.shards

        while True:
            self.set_self_play(turn.seconds, self._progress())
            stages.wait_until(lambda: self._is_over(turn, end) or has_a_round())
            if self._is_over(turn, end):
                return
            backlog = self._feed.backlog
            if not (shards := stages.store.since(self._learner.shards, backlog)):
                continue
            seconds = self._round_seconds(turn.seconds)
            is_behind = len(shards) == backlog
            due = clock() if is_behind else clock() + seconds
            checks = clock() >= check_due
            if checks:
                check_due = clock() + max(CHECK_SECONDS, turn.seconds / FEWEST_ROUNDS)
            self._feed.follow(replace(self._feed.order, first_waiting=shards[-1] + 1))
            progress = self._rate_progress(self._progress())
            yield TrainingRound(shards, Pacing(progress, 2 * seconds, memory=1, checks=checks))
            self._hand_over()

    def _hand_over(self) -> None:
        """Have the workers play the learner's newest net, unless the gate holds it back."""
        state, clock = self._state, self._stages.clock
        began = clock()
        nets = self._learner.nets()  # A verdict may come meanwhile.
        if state.playing == state.iteration:
            player = self._plan.player(state.hidden, nets, "the newest net")
            self._feed.follow(replace(self._feed.order, player=player))
            self._handover = min(self._handover, clock() - began)

    def _round_seconds(self, iteration_seconds: float) -> float:
        stages, shortest = self._stages, self._plan.shortest_round
        if self._handover < math.inf:
            shortest = max(shortest, self._handover / HANDOVER_SHARE)
        return round_seconds(stages.clock(), iteration_seconds, len(stages.workers), shortest)

    def _begin(self, turn: Turn) -> Turn:
        until = self._stages.clock() + turn.seconds if self._drains(turn) else math.inf
        self._feed.follow(replace(self._feed.order, until=until))
        self._renew_starts(turn)
        self._stages.reporter.stage(f"iteration {turn.number}", minor=True)
        return turn

    def _is_over(self, turn: Turn, end: float) -> bool:
        stages, now = self._stages, self._stages.clock()
        if now < end or stages.gate.is_busy:
            return False
        if self._drains(turn):
            is_drained = not stages.workers.feeding and stages.store.end <= self._learner.shards
            return is_drained or now > end + 2 * self._round_seconds(turn.seconds)
        is_late = now > stages.schedule.training_ends and self._state.is_trained
        return self._learner.has_learned or is_late

    @staticmethod
    def _drains(turn: Turn) -> bool:
        """Say whether self-play stops with this turn, whose last shards are then waited for."""
        return turn.is_last and turn.number > 1

    def _progress(self) -> float:
        return self._stages.clock() / max(self._stages.schedule.training_ends, 1)

    def _gate_seconds(self) -> float:
        return self._state.history[-1].gate.gate_seconds if self._state.history else 0


def pace_of(stages: Stages, learner: LearnerClient) -> Pace:
    """Return the pace that the run's settings ask for."""
    if replayed := find_replayed(stages.plan, stages.state):
        return ReplayPace(stages, learner, replayed)
    if stages.plan.config.iterations:
        return CountedPace(stages, learner)
    return TimedPace(stages, learner)
