"""Users' own config files and the experiments, which Hydra composes into overrides.

They are composed without the schema. So the result holds only what the files give, and a game's own
defaults and a run's stored settings still apply to the rest.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pocketzero.conf.compose import PRESET_GROUPS, SETTINGS, as_value, require_setting
from pocketzero.errors import UserError, did_you_mean
from pocketzero.paths import user_path

DEFAULT_NAME = "train"
EXPERIMENT = "experiment"
GROUP = re.compile(r"[\w-]+(/[\w-]+)*")
HYDRAS_OWN = ("hydra.", "hydra/")
PARAMS = "hydra.sweeper.params."
# What Hydra notes about a composition. No user sets these.
BOOKKEEPING = (
    "hydra.runtime.",
    "hydra.overrides.",
    "hydra.searchpath",
    "hydra.job.config_name",
    "hydra.job.override_dirname",
)
MISTAKES = (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError, RecursionError)


class ConfigFiles:
    """The files that --config-dir and --config-name name, in front of pocketzero's own."""

    def __init__(self, folder: str | None = None, name: str | None = None) -> None:
        version.setbase("1.3")
        search_path = create_config_search_path("pkg://pocketzero.conf")
        self._name = (name or DEFAULT_NAME).removesuffix(".yaml")
        self._folder = user_path(folder or ".").absolute() if folder or name else None
        if self._folder:
            _require_usable(self._folder, self._name)
            search_path.prepend("user", f"file://{self._folder}", SearchPathQuery("main"))
        self._loader = ConfigLoaderImpl(search_path)

    def is_group(self, key: str) -> bool:
        """Say whether a key chooses a file from a folder, as `experiment` does."""
        group = key.lstrip("+~").partition("@")[0]
        is_taken = group in SETTINGS or group.startswith(HYDRAS_OWN)
        return bool(GROUP.fullmatch(group) and not is_taken and self.options(group))

    def options(self, group: str) -> list[str]:
        """Return the names of a group's files."""
        return self._loader.get_group_options(group)

    def read(self, choices: Sequence[str]) -> list[str]:
        """Return what the files give with these choices from groups, as overrides.

        Interpolations stay as they are written, and Hydra's own keys are included.
        """
        if not self._folder and not choices:
            return []
        try:
            chosen = list(map(self._for_hydra, choices))
            tree = self._compose(self._name, chosen)
            groups = tree.hydra.runtime.choices
            # A preset is passed on by name, so that a game's own defaults still come after it.
            presets = {group: groups[group] for group in PRESET_GROUPS if groups.get(group)}
            if presets:
                tree = self._compose(self._name, [*chosen, *(f"~{group}" for group in presets)])
            blank = self._compose(None, [])
        except MISTAKES as error:
            raise UserError(f"{self._place()}: {_reason(error)}") from error
        given = presets | dict(_changed_groups(groups, blank)) | dict(_changes(tree, blank))
        return [self._override(key, value) for key, value in given.items()]

    def _compose(self, name: str | None, choices: list[str]) -> DictConfig:
        return self._loader.load_configuration(name, [*choices, "hydra/output=unset"], RunMode.RUN)

    def _for_hydra(self, choice: str) -> str:
        """Let `experiment=NAME` stand with or without a plus, whatever the defaults list has."""
        key, _, name = choice.partition("=")
        if key.lstrip("+") != EXPERIMENT:
            return choice
        names = self.options(EXPERIMENT)
        name = name if name in names else name.lower()
        if name not in names:
            raise UserError(f"There is no experiment '{name}'. Choose from: {', '.join(names)}.")
        defaults = self._loader.compute_defaults_list(self._name, [], RunMode.MULTIRUN)
        plus = "" if EXPERIMENT in defaults.overrides.known_choices else "+"
        return f"{plus}{EXPERIMENT}={QuotedString(name, Quote.single).with_quotes()}"

    def _override(self, key: str, value: object) -> str:
        if key.startswith(PARAMS):
            return f"{key}={value}"  # The value is in the syntax of the command line.
        if not key.startswith(HYDRAS_OWN):
            try:
                require_setting(key)
            except UserError as error:
                raise UserError(f"{self._place()}: {error}{self._hint(key)}") from error
        return f"{key}={as_value(value)}"

    def _hint(self, key: str) -> str:
        group = key.partition(".")[0]
        if not self.is_group(group):
            return ""
        return (
            f" To give settings from the top, a file in {group}/ needs `# @package _global_` as "
            "its first line, with no byte-order mark."
        )

    def _place(self) -> str:
        if not self._folder:
            return "In the config groups"
        file = self._folder / f"{self._name}.yaml"
        return f"In {file} or a file that it uses" if file.is_file() else f"In {self._folder}"


def _require_usable(folder: Path, name: str) -> None:
    if not folder.is_dir():
        raise UserError(f"--config-dir needs a folder, and {folder} is none.")
    if name != DEFAULT_NAME and not (folder / f"{name}.yaml").is_file():
        close = did_you_mean(name, (path.stem for path in folder.glob("*.yaml")))
        raise UserError(f"There is no {name}.yaml in {folder}.{close}")
    for group in PRESET_GROUPS:
        if any(folder.glob(f"{group}/*.yaml")):
            raise UserError(f"{group} is pocketzero's own group. Rename {folder / group}.")


def _reason(error: Exception) -> str:
    """Return an error's message, less Hydra's search path and OmegaConf's account of the node."""
    text = str(error) or str(error.__cause__)
    for tail in ("Config search path:", "    full_key:"):
        text = text.partition(tail)[0]
    return text.strip()


def _changed_groups(groups: Mapping[str, str], blank: DictConfig) -> Iterator[tuple[str, str]]:
    """Yield each of Hydra's own groups from which another file than its default is chosen."""
    defaults = blank.hydra.runtime.choices
    for group, name in groups.items():
        if group in defaults and name != defaults[group]:
            yield group, name


def _changes(tree: DictConfig, blank: DictConfig) -> Iterator[tuple[str, object]]:
    """Yield each value that the files give, by its dotted key. A null gives nothing."""
    defaults = dict(_flattened(OmegaConf.to_container(blank)))
    for key, value in _flattened(OmegaConf.to_container(tree)):
        if value is not None and value != defaults.get(key) and not key.startswith(BOOKKEEPING):
            yield key.removeprefix(f"{EXPERIMENT}."), value  # Its package line may be missing.


def _flattened(node: Any, prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value.name if isinstance(value, RunMode) else value
