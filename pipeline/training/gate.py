"""Measure each new net: against the best so far, an earlier one and the reference."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial

from pocketzero.actors.workers import TICK, Workers
from pocketzero.arena.exactness import exactness
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.openings import RandomOpenings
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.results import Result
from pocketzero.arena.statistics import CLEAR, SequentialTest
from pocketzero.awake import awake
from pocketzero.engine.native.faults import in_background
from pocketzero.engine.play.searcher import Limit
from pocketzero.engine.rules.positions import load_rules
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.schedule import Turn
from pocketzero.pipeline.training.learner_client import Snapshot
from pocketzero.pipeline.training.meter import Meter, Tallies
from pocketzero.storage import run
from pocketzero.storage.records import GateRecord, MatchRecord, ReferenceRecord
from pocketzero.storage.run import RunState

RECENT = 4  # Every other net also plays the net from this many iterations before.
REFERENCE_OVERRUN = 3  # The reference is skipped while it is over this multiple of its time.


@dataclass(frozen=True)
class Verdict:
    """All that the gate found out about one net, for the main thread to commit."""

    snapshot: Snapshot
    spent: Tallies  # What was spent while the net was trained.
    record: GateRecord
    matches: list[MatchRecord]
    best: int
    playing: int  # The iteration whose net plays the next self-play games.
    next_player: NetPlayer  # The net of iteration `playing`.


class Gate:
    """Judges one net at a time on a thread. `poll` passes the verdict to `commit`."""

    def __init__(
        self,
        plan: Plan,
        state: RunState,
        workers: Workers,
        meter: Meter,
        commit: Callable[[Verdict], None],
    ) -> None:
        self._plan, self._state, self._workers = plan, state, workers
        self._meter, self._commit = meter, commit
        self._verdict: Future[Verdict] | None = None

    @property
    def is_busy(self) -> bool:
        return self._verdict is not None

    def judge(self, snapshot: Snapshot, turn: Turn) -> None:
        """Start the matches of the snapshot's net in the background."""
        trial = Trial(self._plan, self._state.copy(), self._workers, snapshot, turn)
        self._verdict = in_background(partial(trial.verdict, self._meter.lap()))

    def poll(self) -> None:
        """Commit the verdict if it has come."""
        if self._verdict and self._verdict.done():
            verdict = self._verdict
            self._verdict = None
            self._commit(verdict.result())

    def finish(self) -> None:
        """Wait for the verdict, if one is due, and commit it."""
        while self._verdict:
            wait([self._verdict], TICK)
            self._workers.check()
            self.poll()


class Trial:
    """The matches of one net. It only reads `state`, which is a copy."""

    def __init__(
        self, plan: Plan, state: RunState, workers: Workers, snapshot: Snapshot, turn: Turn
    ) -> None:
        self._plan, self._state, self._workers = plan, state, workers
        self._snapshot, self._turn = snapshot, turn
        self._number = state.iteration + 1
        self._seed = plan.config.seed * 10**7 + self._number
        self._challenger = plan.player(state.hidden, snapshot.nets, f"net {self._number}")

    def verdict(self, spent: Tallies) -> Verdict:
        """Store the net and its checkpoint, play its matches, and return the verdict."""
        plan, state, number = self._plan, self._state, self._number
        began = awake()
        gate = plan.config.gate
        plan.folder.write(run.net_name(number), self._challenger.net.encode())
        plan.folder.write(run.checkpoint_name(number), self._snapshot.checkpoint)
        with self._workers.reserved():
            seconds = self._turn.gate_match_seconds
            contest = self._against(state.best, gate.games, seconds, CLEAR)
            matches = [contest.record(number, state.best)]
            # Alternate between a recent and a distant opponent, to reveal cycles in strength.
            earlier = max(0, number - RECENT) if number % 2 else number // 2
            if earlier != state.best:
                rated = self._against(earlier, gate.rating_games, seconds / 2)
                matches.append(rated.record(number, earlier))
            reference = self._against_reference()
        exact: list[float | None] = [None, None]
        if load_rules(plan.game).solvable:
            exact = exactness(plan.game, self._challenger, Limit(evals=gate.evals))

        low, high = contest.interval
        best = number if contest.score > 0.5 else state.best
        # Learning never waits for a promotion. Only a clearly worse net is kept from playing.
        playing = best if high < 0.5 and state.is_trained else number
        next_player = self._challenger if playing == number else plan.stored_player(playing)
        rating, margin = ratings(number + 1, [*state.matches, *matches])[number]
        record = GateRecord(
            gate_score=contest.score,
            gate_score_low=low,
            gate_score_high=high,
            gate_games=len(contest.games),
            gate_seconds=awake() - began,
            promoted=int(best == number),
            rating=rating,
            rating_low=rating - margin,
            rating_high=rating + margin,
            exact_moves_seat0=exact[0],
            exact_moves_seat1=exact[1],
            reference=reference,
        )
        return Verdict(
            snapshot=self._snapshot,
            spent=spent,
            record=record,
            matches=matches,
            best=best,
            playing=playing,
            next_player=next_player,
        )

    def _against(
        self, iteration: int, games: int, seconds: float, test: SequentialTest | None = None
    ) -> Result:
        plan, gate = self._plan, self._plan.config.gate
        opponent = plan.stored_player(iteration)
        limit = Limit(evals=gate.evals)
        match = Match(
            plan.game, self._challenger, opponent, limit, RandomOpenings(gate.opening_plies)
        )
        return play_match(match, games, self._seed, self._workers.play_pairs, test, seconds)

    def _against_reference(self) -> ReferenceRecord | None:
        """Play the reference, unless it is so slow that it must sit this iteration out."""
        plan, gate = self._plan, self._plan.config.gate
        began = awake()
        seconds = self._turn.reference_seconds
        played = (record.gate.reference for record in self._state.history)
        used = sum(record.reference_seconds for record in played if record)
        if used > REFERENCE_OVERRUN * seconds * self._state.iteration:
            return None
        match = Match(plan.game, self._challenger, plan.reference, Limit(ms=gate.reference_ms))
        # An outside program exists only on the driver's machine.
        runner = on_threads(1) if plan.reference.outside else self._workers.play_pairs
        result = play_match(match, gate.reference_games, self._seed, runner, seconds=seconds)
        figures = result.figures()
        return ReferenceRecord(
            reference_score=figures.score,
            reference_score_low=figures.score_low,
            reference_score_high=figures.score_high,
            reference_games=figures.games,
            reference_score_seat0=figures.seat0_score,
            reference_score_seat1=figures.seat1_score,
            reference_forfeits=figures.b_forfeits,
            reference_seconds=awake() - began,
        )
