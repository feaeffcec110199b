"""What a command asks for: its overrides on top of its files, as one run, a sweep or a search."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pocketzero.conf.axes import Axis, Choices, Interval, Options, is_call, parse, read_axis
from pocketzero.conf.compose import (
    METHOD_PRESETS,
    SETTINGS,
    expectation,
    is_text,
    key_of,
    merge,
    require_setting,
    require_value,
    unquoted,
    value_of,
)
from pocketzero.conf.files import EXPERIMENT, HYDRAS_OWN, PARAMS, ConfigFiles
from pocketzero.conf.sweeper import MODE, SWEEPER, USE_OPTUNA, Optuna, read_sweeper
from pocketzero.engine.definition.game import find_game, game_names
from pocketzero.errors import UserError
from pocketzero.paths import user_path

MOST_JOBS = 1000
NEVER_SWEPT = ("run.dir", "cluster", "tracking.uri", "tracking.experiment", "tournament.earlier")
RUN_FOLDER, SWEEP_FOLDER = "hydra.run.dir", "hydra.sweep.dir"  # Other names for run.dir.
MANDATORY = "???"

Point = Mapping[str, str]  # A value for each axis.


@dataclass(frozen=True)
class Request:
    """A command's settings. Their interpolations are still to be resolved, for each job."""

    fixed: list[str]  # The overrides that all jobs share.
    axes: dict[str, Axis]  # The settings and groups that differ between jobs. A run has none.
    optuna: Optuna | None
    groups: list[str]  # The axes that choose a file.
    from_files: dict[tuple[str, ...], list[str]]  # For each choice of those files.

    def overrides(self, point: Point) -> list[str]:
        """Return the overrides of the job at this point."""
        from_files = self.from_files[tuple(point[group] for group in self.groups)]
        own = [f"{key}={value}" for key, value in point.items() if key not in self.groups]
        overrides = merge(from_files, [*self.fixed, *own])
        for override in overrides:
            if value_of(override) == MANDATORY:
                raise UserError(f"{key_of(override)} is {MANDATORY}, so it needs a value.")
        return overrides

    def first_point(self) -> Point:
        return {key: ends(axis)[0] for key, axis in self.axes.items()}


def ends(axis: Axis) -> list[str]:
    """Return all values of a choice, or the two ends of an interval."""
    if isinstance(axis, Choices):
        return axis.values
    return [str(int(end) if axis.is_whole else end) for end in (axis.low, axis.high)]


def grid(axes: Mapping[str, Axis]) -> list[Point]:
    """Return each combination of the axes' values."""
    values = [ends(axis) for axis in axes.values()]
    if math.prod(map(len, values)) > MOST_JOBS:
        raise UserError(f"A sweep has at most {MOST_JOBS:,} jobs.")
    return [dict(zip(axes, chosen, strict=True)) for chosen in itertools.product(*values)]


def read_request(
    words: Sequence[str], multirun: bool = False, folder: str | None = None, name: str | None = None
) -> Request:
    """Read a command's overrides, its -m, its --config-dir and its --config-name."""
    # 1. The files, as far as the command line's single choices from groups decide them.
    files, words, default_dir = _open_files(words, folder, name)
    choices = [word for word in words if files.is_group(key_of(word))]
    settled = [choice for choice in choices if not _has_several(choice)]
    sweeper = [USE_OPTUNA] if _hydras_own(words).get(SWEEPER) == "optuna" else []
    from_files = files.read([*settled, *sweeper])

    # 2. Hydra's own keys, which say what kind of work this is.
    hydra = _hydras_own([*from_files, *words])
    params = [f"{key.removeprefix(PARAMS)}={hydra.pop(key)}" for key in _params(hydra)]
    optuna = read_sweeper({k: v for k, v in hydra.items() if k not in (RUN_FOLDER, SWEEP_FOLDER)})
    is_sweep = bool(multirun or params or optuna or hydra.get(MODE) == "MULTIRUN")

    # 3. Each override's values. The command line wins over hydra.sweeper.params.
    choices = _last_of_each([*(one for one in params if files.is_group(key_of(one))), *choices])
    settings = merge(_settings(params, files, is_sweep), _settings(words, files, is_sweep))
    game = _game_of([*from_files, *settings])
    options = partial(_options, files, game)
    axes = {key_of(one): _axis(one, is_sweep, options) for one in [*choices, *settings]}
    swept = {key: axis for key, axis in axes.items() if len(ends(axis)) > 1}
    _require_a_fit(swept, is_sweep, optuna)

    # 4. The files again, for each choice from the groups that are swept.
    groups = [key for key in map(key_of, choices) if key in swept]
    by_choice = {}
    for point in grid({group: swept[group] for group in groups}):
        chosen = [_with_value(one, point, axes) for one in choices]
        given = from_files if chosen == settled else files.read([*chosen, *sweeper])
        if _hydras_own(given) != _hydras_own(from_files):
            raise UserError(f"{' '.join(chosen)} sets Hydra's own keys, so it cannot be swept.")
        by_choice[tuple(point.values())] = merge(default_dir, _settings(given, files, is_sweep))
    fixed = [_with_value(one, {}, axes) for one in settings if key_of(one) not in swept]
    return Request(fixed, swept, optuna, groups, by_choice)


def _open_files(
    words: Sequence[str], folder: str | None, name: str | None
) -> tuple[ConfigFiles, list[str], list[str]]:
    """Return the files, the words that remain, and the run.dir that an experiment implies.

    `experiment=PATH.yaml` is short for the --config-dir and --config-name of that file.
    """
    named = [word for word in words if key_of(word) == EXPERIMENT]
    others = [word for word in words if word not in named]
    if not named or (_has_several(named[-1]) and not named[-1].endswith(".yaml")):
        return ConfigFiles(folder, name), [*others, *named[-1:]], []
    experiment = value_of(named[-1])
    if not experiment.endswith(".yaml"):
        default_dir = f"run.dir=runs/{experiment.lower()}"
        return ConfigFiles(folder, name), [*others, named[-1]], [default_dir]
    if folder or name:
        raise UserError(f"{named[-1]} stands in place of --config-dir and --config-name.")
    path = user_path(experiment)
    return ConfigFiles(str(path.parent), path.name), others, [f"run.dir=runs/{path.stem}"]


def _has_several(override: str) -> bool:
    parsed = parse(value_of(override))
    return is_call(value_of(override)) or bool(parsed and parsed.is_sweep_override())


def _last_of_each(choices: Sequence[str]) -> list[str]:
    """Return the last choice from each group, in the order given, in which Hydra adds the files."""
    return list({key_of(choice): choice for choice in choices}.values())


def _hydras_own(overrides: Sequence[str]) -> dict[str, str]:
    return {key_of(one): value_of(one) for one in overrides if key_of(one).startswith(HYDRAS_OWN)}


def _params(hydra: Mapping[str, str]) -> list[str]:
    return [key for key in hydra if key.startswith(PARAMS)]


def _settings(overrides: Sequence[str], files: ConfigFiles, is_sweep: bool) -> list[str]:
    """Return the overrides of pocketzero's settings, with Hydra's name for run.dir replaced."""
    settings = []
    for override in overrides:
        key = key_of(override)
        if key == (SWEEP_FOLDER if is_sweep else RUN_FOLDER):
            settings.append(f"run.dir={value_of(override)}")
        elif not key.startswith(HYDRAS_OWN) and not files.is_group(key):
            if key.startswith("~"):
                raise UserError(f"{key} is not supported. To clear a setting, give {key[1:]}=null.")
            require_value(override)
            require_setting(key)
            settings.append(override)
    return settings


def _game_of(overrides: Sequence[str]) -> str | None:
    return {key_of(one): unquoted(value_of(one)) for one in overrides}.get("game")


def _options(files: ConfigFiles, game: str | None, key: str) -> list[str]:
    """Return the names that glob() chooses from."""
    if key == "game":
        return game_names()
    if key == "method":
        return sorted(METHOD_PRESETS)
    if key in ("encoder", "student.encoder"):
        if not game or "${" in game or _has_several(f"game={game}"):
            raise UserError(f"{key}=glob() chooses from one game's input sets. Give one game=NAME.")
        return list(find_game(game).encoders)
    if key not in SETTINGS:
        return files.options(key.partition("@")[0])
    if "choices" not in SETTINGS[key].metadata:
        raise UserError(f"{key} has no list of names for glob() to choose from. Use choice().")
    return list(SETTINGS[key].metadata["choices"])


def _axis(override: str, is_sweep: bool, options: Options) -> Axis:
    """Return an override's values. Where nothing can be swept, a comma in a text is just text."""
    key, value = key_of(override), value_of(override)
    if is_sweep and key not in NEVER_SWEPT:
        return read_axis(key, value, options)
    if is_text(key) and not is_call(value):
        return Choices([value])
    axis = read_axis(key, value, options)
    if len(ends(axis)) == 1:
        return axis
    if is_sweep:
        raise UserError(f"{key} is the same for all jobs, so it cannot be swept.")
    wanted = expectation(SETTINGS[key]) if key in SETTINGS and not is_text(key) else "one value"
    raise UserError(f"{key} needs {wanted}, not '{value}'. For a sweep, use train -m.")


def _with_value(override: str, point: Point, axes: Mapping[str, Axis]) -> str:
    """Return an override with its value at this point, or else with its only value."""
    written_key, equals, _ = override.partition("=")
    key = key_of(override)
    return written_key + equals + point.get(key, ends(axes[key])[0])


def _require_a_fit(swept: Mapping[str, Axis], is_sweep: bool, optuna: Optuna | None) -> None:
    """Raise UserError unless the axes suit the kind of work."""
    if is_sweep and not swept:
        raise UserError(
            "-m needs a setting with several values, such as seed=1,2,3. "
            "Under hydra.sweeper.params, that is `seed: 1,2,3`."
        )
    for key, axis in swept.items():
        if isinstance(axis, Interval) and not optuna:
            raise UserError(f"{key}=interval() needs a search. Add {USE_OPTUNA}, or use range().")
