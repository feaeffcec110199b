"""What `from=` names: the games and the teacher that a new run starts with."""

from dataclasses import dataclass
from pathlib import Path

from pocketzero.arena.lookup import find_net_player, shipped_nets
from pocketzero.arena.nets import game_fingerprint, open_net, require_inputs, require_rules
from pocketzero.arena.players import NetPlayer
from pocketzero.engine.definition.game import Game
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.results import read_results
from pocketzero.errors import UserError
from pocketzero.paths import user_path
from pocketzero.pipeline.plan.provenance import trainings_of, with_trainings
from pocketzero.storage import run
from pocketzero.storage.books import BookStore
from pocketzero.storage.folder import S3, Folder
from pocketzero.storage.run import RunState
from pocketzero.storage.shards import encode_shard


@dataclass(frozen=True)
class Origin:
    """The teacher and the games that `from=` names, with a note for the user."""

    teacher: NetPlayer | None  # None where only the games can be used.
    folder: Folder | None  # The run that holds the games.
    encoder: str
    note: str
    book: BookStore | None = None  # The searches that the teacher's book was cut from.
    shard: bytes | None = None  # The games of a user's file.

    def copy_into(self, folder: Folder) -> int:
        """Copy the teacher, its book and the shards into a run, and return the number of shards.

        Shards that an interrupted copy left are replaced.
        """
        if self.teacher:
            folder.write(run.ORIGIN, self.teacher.net.encode())
        if self.book:
            self.book.copy_into(folder)
        if self.shard:
            folder.write(run.shard_name(0), self.shard)
            return 1
        if not self.folder:
            return 0
        names = run.shard_names(self.folder)
        for number, name in enumerate(names):
            folder.write(run.shard_name(number), self.folder.read(name))
        return len(names)


def origin_run(text: str) -> Folder | None:
    """Return the run folder that `from=text` names, or None if it names no run."""
    folder = Folder.open(text)
    return folder if not text.endswith(".safetensors") and folder.has(run.STATE) else None


def find_origin(game: Game, text: str, target: Folder) -> Origin:
    """Resolve `from=text` for a new run in `target`. Raise UserError if it cannot be used."""
    if not (folder := origin_run(text)):
        named = text.lower() in ("teacher", "student") or text.startswith(S3)
        path = user_path(text)
        if not named and not path.is_file():
            raise UserError(
                f"from={text} is not a run folder, a net file (.safetensors), a file of games, "
                "teacher or student."
            )
        if not named and path.suffix.lower() != ".safetensors":
            return _users_games(game, path)
        teacher = find_net_player(game, text)
        beside = shipped_nets(game).get(text.lower(), path).parent
        has_book = teacher.net.book and not text.startswith(S3)
        book = BookStore.newest(Folder.local(beside)) if has_book else None
        note = f"Starting from {teacher.label}."
        return Origin(teacher, None, teacher.net.encoder.name, note, book)
    if Path(target.path).resolve().is_relative_to(Path(folder.path).resolve()):
        raise UserError(f"from= leaves {folder.path} as it is. Name a run.dir outside it.")
    state = RunState.read(folder)
    require_rules(game, state.game, folder.path)
    if not state.iteration:
        raise UserError(f"{folder.path} has not finished an iteration, so has no teacher yet.")
    if not state.is_trained:
        if not run.shard_names(folder):
            raise UserError(f"{folder.path} has neither a trained net nor any games.")
        note = f"{folder.path} has no trained net. So this run starts from its games alone."
        return Origin(None, folder, state.encoder.name, note)
    try:
        require_inputs(game, state.game, state.encoder, folder.path)
    except UserError as error:
        if not run.shard_names(folder):
            raise
        return Origin(
            None, folder, state.encoder.name, f"{error} So this run starts from its games alone."
        )
    teacher = open_net(game, folder, run.net_name(state.best))
    return Origin(
        with_trainings(teacher, trainings_of(folder, state)),
        folder,
        state.encoder.name,
        f"Starting from the games and the teacher of {folder.path}.",
        BookStore.newest(folder),
    )


def _users_games(game: Game, path: Path) -> Origin:
    """Return a positions file as an origin. It is one shard, so the learner takes in all of it."""
    games = read_results(load_rules(game), str(path.absolute()))
    note = f"Starting from the games of {path}: {len(games.table):,} in all."
    if games.repeats:
        note += f" Lines that repeat one of them: {games.repeats:,}."
    if games.forfeits:
        note += f" Forfeits, which are left out: {games.forfeits:,}."
    shard = encode_shard(games.table, game_fingerprint(game), net_id="")
    return Origin(None, None, next(iter(game.encoders)), note, shard=shard)
