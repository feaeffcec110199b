"""Measure each new net: against the best so far, an earlier one and the reference."""

import time

from pocketzero.arena.exactness import exactness
from pocketzero.arena.match import Match, Runner, on_threads, play_match
from pocketzero.arena.players import NetPlayer
from pocketzero.arena.rating import ratings
from pocketzero.arena.results import Result
from pocketzero.arena.statistics import SequentialTest
from pocketzero.engine.player import Limit
from pocketzero.engine.rules import load_rules
from pocketzero.pipeline.plan import Plan
from pocketzero.storage.run import RunState

CLEAR = SequentialTest(-15, 15)
REFERENCE_SHARE = 0.03  # Of an iteration's time, at most, goes to the reference's games.
MIN_REFERENCE_SECONDS = 0.3


def judge(
    plan: Plan, state: RunState, challenger: NetPlayer, runner: Runner, iteration_seconds: float
) -> dict[str, float]:
    """Play the next iteration's matches, enter them in `state`, and return their metrics."""
    gate, number = plan.config.gate, state.iteration + 1
    seed = plan.config.seed * 10**7 + number

    def against(iteration: int, games: int, test: SequentialTest | None) -> Result:
        match = Match(
            plan.game,
            challenger,
            plan.stored_player(iteration),
            Limit(evals=gate.evals),
            gate.opening_plies,
        )
        result = play_match(match, games, seed, runner, test, seconds=max(3, iteration_seconds / 2))
        record = {"games": len(result.games), "distinct": result.distinct, "score": result.score}
        state.matches.append({"a": number, "b": iteration, **record})
        return result

    contest = against(state.best, gate.games, CLEAR)
    # The earlier net alternates between a recent and a distant one, so that circles show.
    earlier = max(0, number - 4) if number % 2 else number // 2
    if earlier != state.best:
        against(earlier, gate.rating_games, None)
    reference = _against_reference(plan, state, challenger, runner, seed, iteration_seconds)

    promoted = contest.score > 0.5
    if promoted:
        state.best = number
    # Learning never waits for a promotion. Only a net that is clearly worse is kept from playing.
    state.playing = number if contest.interval[1] >= 0.5 else state.best
    rating, margin = ratings(number + 1, state.matches)[number]
    solvable = load_rules(plan.game).solvable
    return {
        **_metrics("gate", contest),
        **reference,
        **(exactness(plan.game, challenger, Limit(evals=gate.evals)) if solvable else {}),
        "promoted": int(promoted),
        "rating": rating,
        "rating_low": rating - margin,
        "rating_high": rating + margin,
    }


def _against_reference(
    plan: Plan, state: RunState, net: NetPlayer, runner: Runner, seed: int, iteration_seconds: float
) -> dict[str, float]:
    """A reference that is too slow for even one pair of games sits some iterations out."""
    gate, began = plan.config.gate, time.monotonic()
    share = max(MIN_REFERENCE_SECONDS, REFERENCE_SHARE * min(iteration_seconds, 200))
    used = sum(metrics.get("reference_seconds", 0) for metrics in state.history)
    if used > 3 * share * state.iteration:
        return {}
    match = Match(plan.game, net, plan.reference, Limit(ms=gate.reference_ms))
    runner = on_threads(1) if plan.reference.outside else runner  # Only this machine has it.
    result = play_match(match, gate.reference_games, seed, runner, seconds=share)
    return _metrics("reference", result) | {
        **{
            f"reference_score_seat{seat}": result.by_seat(seat)[f"seat{seat}_score"]
            for seat in (0, 1)
        },
        "reference_forfeits": len(result.forfeits(1)),
        "reference_seconds": time.monotonic() - began,
    }


def _metrics(name: str, result: Result) -> dict[str, float]:
    figures = result.figures()
    return {f"{name}_{key}": figures[key] for key in ("score", "score_low", "score_high", "games")}
