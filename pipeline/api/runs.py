"""`train`, and `Run`, which reads a run folder."""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path

import pyarrow as pa

from pocketzero.actors.child import Child, Crashed
from pocketzero.awake import awake
from pocketzero.engine.definition.game import Game
from pocketzero.errors import UserError
from pocketzero.passwords import without_passwords
from pocketzero.paths import user_path
from pocketzero.pipeline.api.arguments import Name, file_errors, text_of
from pocketzero.pipeline.reporting.events import Event, Listener, Stage
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.storage import run
from pocketzero.storage.folder import S3, Folder
from pocketzero.storage.run import RunState
from pocketzero.storage.shards import SCHEMA, Damaged, Shard, decode_shard

STOPPING = 9.0  # Seconds that a run gets to clear up after an interruption.

logger = logging.getLogger(__name__)


class Run:
    """A run folder, here or on S3. It is read anew at each use, so the run may be going on."""

    def __init__(self, folder: Name) -> None:
        with file_errors():
            self._folder = Folder.open(text_of(folder, "folder"))
            if not self._folder.has(run.STATE):
                raise UserError(f"{self._folder.path} holds no run.")

    def __repr__(self) -> str:
        return f"Run({self._folder.path!r})"

    def __fspath__(self) -> str:
        """Return its folder, so that a run can be named as a player."""
        return self._folder.path

    @property
    def folder(self) -> Path | str:
        """Return its path, or its s3:// address."""
        return _place(self._folder.path)

    @property
    def bot(self) -> Path | str | None:
        """Return the path or the address of its bot.cpp, or None if it has no bot."""
        return _place(self._folder.at(run.BOT)) if self._folder.has(run.BOT) else None

    @file_errors()
    def summary(self) -> Summary | None:
        """Return the facts of its last bot, with its strength, or None if it has not ended yet."""
        return Summary.read(self._folder)

    @file_errors()
    def metrics(self) -> pa.Table:
        """Return a row for each iteration, with its number as `iteration`, and its metrics."""
        rows = [record.flat() for record in RunState.read(self._folder).history]
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {name: [row.get(name) for row in rows] for name in names}
        return pa.table({"iteration": pa.array(range(1, len(rows) + 1), pa.int64()), **columns})

    @file_errors()
    def games(self) -> pa.Table:
        """Return a row for each stored game, the oldest first, with the columns of a shard."""
        tables = [SCHEMA.empty_table()]
        for name in run.shard_names(self._folder):
            try:
                shard = Shard(
                    run.shard_number(name), self._folder.at(name), self._folder.read(name)
                )
                tables.append(decode_shard(shard)[0])
            except FileNotFoundError:  # A run with run.shard_gigabytes has just deleted it.
                continue
            except Damaged as error:
                logger.warning(f"{error} It is skipped.")
        return pa.concat_tables(tables)


@file_errors()
def train(
    game: Game | Name | None = None,
    minutes: float | None = None,
    run_dir: Name | None = None,
    overrides: Iterable[str] = (),
    on_event: Callable[[Event], object] | None = None,
) -> Run:
    """Train a run to its end, or continue one, as the `train` command does.

    `overrides` are its other settings, such as "seed=2". `on_event` is called on the caller's
    thread. The work is done in another process, which has Hydra, Ray, MLflow and torch to itself.
    """
    if isinstance(overrides, str) or not isinstance(overrides, Iterable):
        raise UserError(f'overrides needs a list, such as ["seed=2"], not {overrides!r}.')
    settings = [text_of(setting, "Each override") for setting in overrides]
    texts = {}
    if game is not None:
        texts["game"] = game.argument if isinstance(game, Game) else text_of(game, "game")
    if minutes is not None:
        settings.append(f"minutes={minutes}")
    if run_dir is not None:
        place = text_of(run_dir, "run_dir")
        texts["run.dir"] = place if "://" in place else str(user_path(place).absolute())

    def hear(event: Event) -> None:
        if on_event and not (isinstance(event, Stage) and event.minor):
            on_event(event)

    child = Child(_train, settings, texts, listener=hear)
    try:
        return Run(child.result())
    except Crashed as crash:
        logger.error(without_passwords(crash.details))
        raise UserError(f"The run's process died ({crash}). The same call continues it.") from crash
    finally:
        child.stop(STOPPING)


def _train(listener: Listener, settings: list[str], texts: dict[str, str]) -> str:
    """Train in this process. `texts` are settings that are taken to the letter."""
    started = awake()
    from pocketzero.conf.compose import literal
    from pocketzero.conf.request import read_request
    from pocketzero.pipeline.plan.resolve import overrides_of_run
    from pocketzero.pipeline.training.train import train as train_here

    quoted = [f"{key}='{literal(text)}'" for key, text in texts.items()]
    overrides = overrides_of_run(read_request([*settings, *quoted]), datetime.now())
    return train_here(overrides, started, listener).path


def _place(path: str) -> Path | str:
    return path if path.startswith(S3) else Path(path)
