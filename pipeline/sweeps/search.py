"""A search over settings: Optuna chooses each trial's, and a match against the reference scores it.

The best of many noisy scores is too high. So the best few trials then play fresh games, and only
those games rank them.
"""

from collections.abc import Callable
from dataclasses import asdict
from datetime import datetime
from functools import partial
from importlib.util import find_spec

from pocketzero.actors.child import Send
from pocketzero.actors.start import Connection, connected
from pocketzero.arena.lookup import find_net_player, find_player
from pocketzero.arena.match import Runner, on_threads, play_match
from pocketzero.arena.results import MatchResult, caveats, describe
from pocketzero.conf.axes import Choices
from pocketzero.conf.compose import configure, key_of, value_of
from pocketzero.conf.request import NEVER_SWEPT, Point, Request, ends
from pocketzero.conf.sweeper import Optuna
from pocketzero.cores import available_cores
from pocketzero.errors import UserError
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.distillation.reference import reference_match
from pocketzero.pipeline.plan.game_config import configure_for
from pocketzero.pipeline.plan.interpolation import resolved
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.pipeline.plan.resolve import named_game
from pocketzero.pipeline.reporting.events import Event, Listener, Reporter, labelled
from pocketzero.pipeline.reporting.sweep_tracking import JobResult
from pocketzero.pipeline.sweeps.launcher import Launcher
from pocketzero.pipeline.sweeps.session import (
    Session,
    Sweep,
    Terms,
    open_sweep,
    plan_of_finished,
    read_sweep_state,
    require_no_failure,
    update_sweep_state,
    varying_keys,
)
from pocketzero.pipeline.sweeps.tournament import ms_a_move
from pocketzero.pipeline.sweeps.trials import Trial, best_scored, describe_finalists, trials_csv
from pocketzero.storage.folder import Folder

TRIALS = "trials.csv"
CONFIRMING = 4  # A finalist's fresh games are this many times those of a trial.
MACHINES_OWN = ("cores", "device")
# Scores can be compared only if these are the same in all trials.
NEVER_SEARCHED = ("game", "reference", "export.games", "export.ms", "gate.opening_plies")


def run_search(
    request: Request, now: datetime, listener: Listener, publish: Callable[[str], object]
) -> None:
    """Run the trials that are left, and confirm the best. `publish` gets the results as text."""
    corners = _corners(request)
    jobs = [resolved(request.overrides(point), now).overrides for point in corners]
    _require_searchable(request, jobs)
    game = named_game(configure(jobs[0]))
    reference = find_player(game, configure_for(game, jobs[0]).reference)
    with open_sweep(request, corners, now, listener, _terms(request)) as session:
        folder = session.sweep.folder
        failed = session.supervise(_drive, partial(_hear, session))
        trials = _read_trials(folder)
        results = ""
        if any(trial.confirmed for trial in trials):
            results = describe_finalists(trials, reference.label)
            results += f"\n\n{folder.path} holds the runs and {TRIALS}."
            session.book.write(results)
            publish(results)
        scores = [_job_result(trial, folder) for trial in trials]
        session.tracker.publish(scores, {TRIALS: folder.read(TRIALS)}, results)
        require_no_failure(failed, len(trials))


def _corners(request: Request) -> list[Point]:
    """Return points that have each choice, and both ends of each range, among them."""
    corners: list[Point] = []
    for key, axis in request.axes.items():
        values = ends(axis)
        if isinstance(axis, Choices) and axis.is_ordered:
            values = [values[0], values[-1]]
        corners += [{**request.first_point(), key: value} for value in values]
    return corners


def _require_searchable(request: Request, jobs: list[list[str]]) -> None:
    """Raise UserError now for what would spoil every trial, since a search keeps its settings."""
    if not find_spec("optuna"):
        raise UserError("A search needs Optuna. Install the extra `optuna`, or: pip install optuna")
    for key, axis in request.axes.items():
        if any(value != without_passwords(value) for value in ends(axis)):
            raise UserError(f"A search stores the values of {key}, so they can hold no password.")
    for key in varying_keys(jobs):
        if key in (*NEVER_SEARCHED, *MACHINES_OWN):
            raise UserError(f"A search compares its trials, so {key} must be the same in all.")
    configs = list(map(configure, jobs))
    game = named_game(configs[0])
    for encoder in {config.encoder.lower() for config in configs if config.encoder}:
        game.encoder(encoder)


def _terms(request: Request) -> Terms:
    """Return the settings and ranges on which the trials' scores depend, in a fixed order."""
    values = {key: sorted(ends(axis)) for key, axis in request.axes.items()}
    shared = {
        key_of(override): without_passwords(value_of(override))
        for override in request.overrides({key: values[key][0] for key in values})
        if key_of(override) not in (*NEVER_SWEPT, *MACHINES_OWN)
    }
    return shared | {key: [type(request.axes[key]).__name__, *values[key]] for key in values}


def _read_trials(folder: Folder) -> list[Trial]:
    return list(map(Trial.read, read_sweep_state(folder).get("trials", [])))


def _save_trials(trials: list[Trial], folder: Folder) -> None:
    update_sweep_state(folder, trials=list(map(asdict, trials)))
    folder.write(TRIALS, trials_csv(trials).encode())


def _job_result(trial: Trial, folder: Folder) -> JobResult:
    return JobResult(Folder.open(folder.at(trial.name)), trial.metrics())


def _hear(session: Session, message: Event | Trial) -> None:
    """Log the driver's events, and mirror each trial as soon as it has its score."""
    if isinstance(message, Trial):
        session.tracker.publish([_job_result(message, session.sweep.folder)], {}, "")
    else:
        session.book(message)


def _drive(send: Send, sweep: Sweep) -> list[str]:
    """Run the trials and the finalists' games, and return the names of the trials that failed."""
    options = sweep.request.optuna
    assert options
    trials = _read_trials(sweep.folder)
    with connected(sweep.address, None, sweep.gpus) as connection:
        failed = _run_trials(sweep, trials, options, connection, send)
        _confirm(sweep, trials, options.finalists, Reporter(labelled("sweep", send)))
    return failed


def _run_trials(
    sweep: Sweep, trials: list[Trial], options: Optuna, connection: Connection, send: Send
) -> list[str]:
    """Continue the trials that have no score, and add new ones until there are enough."""
    from pocketzero.pipeline.sweeps.sampler import next_trial

    reporter = Reporter(labelled("sweep", send))

    def record(trial: Trial, result: MatchResult) -> None:
        trial.result = result
        _save_trials(trials, sweep.folder)
        reporter.say(" ".join([f"{trial.name} scored {describe(result)}.", *caveats(result)]))
        send(trial)

    config = configure(sweep.job("", sweep.request.first_point()))
    unscored = [trial for trial in trials if not trial.result]
    side_by_side = min(options.n_jobs, options.n_trials)
    with Launcher[MatchResult](connection, send, side_by_side, config.device != "cpu") as launcher:
        while unscored or len(trials) < options.n_trials:
            cores = launcher.wait_for_room(config.cores)
            if unscored:
                trial = unscored.pop(0)
            else:
                trial = next_trial(sweep.request.axes, trials, options)
                trials.append(trial)
                _save_trials(trials, sweep.folder)
            reporter.say(f"{trial.name} has {trial.settings}")
            work = partial(_train_and_score, sweep, trial.number)
            overrides = sweep.job(trial.name, trial.point)
            launcher.start(trial.name, work, overrides, cores, partial(record, trial))
        launcher.wait_for_all()
    return launcher.failed


def _train_and_score(
    sweep: Sweep, number: int, listener: Listener, overrides: list[str]
) -> MatchResult:
    sweep.train(listener, overrides)
    plan = plan_of_finished(overrides)
    threads = min(plan.config.cores or available_cores(), available_cores())
    return _play_the_reference(plan, plan.config.export.games, 2 * number, on_threads(threads))


def _confirm(sweep: Sweep, trials: list[Trial], count: int, reporter: Reporter) -> None:
    """Give fresh games to each of the best trials that has had none."""
    from pocketzero.actors.workers import Workers

    finalists = [trial for trial in best_scored(trials, count) if not trial.confirmed]
    if not finalists:
        return
    with Workers(None, reporter.say) as workers:
        for trial in finalists:
            plan = plan_of_finished(sweep.job(trial.name, trial.point))
            games = CONFIRMING * plan.config.export.games
            reporter.say(f"{trial.name} is among the best, and plays {games} fresh games.")
            match_number = 2 * trial.number + 1
            trial.confirmed = _play_the_reference(plan, games, match_number, workers.play_pairs)
            _save_trials(trials, sweep.folder)


def _play_the_reference(plan: Plan, games: int, match_number: int, runner: Runner) -> MatchResult:
    """Play a job's bot against the reference. No two match numbers have the same openings."""
    player = find_net_player(plan.game, plan.folder.path)
    match = reference_match(plan, player, ms_a_move(plan), plan.config.gate.opening_plies)
    seed = plan.config.seed * 10**7 + match_number
    return play_match(match, games, seed, runner).figures()
