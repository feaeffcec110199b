"""Check a GPU, and find out whether a large teacher makes a stronger student than the games do.

    python -m pocketzero.pipeline.bench.large_teacher GAME [--run FOLDER] [--minutes 6]

It needs no Ray, MLflow or Hydra. docs/speed.md says what it does.
"""

import argparse
import math
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from pocketzero.arena.lookup import find_net_player
from pocketzero.arena.match import Match, on_threads, play_match
from pocketzero.arena.nets import net_player, new_net
from pocketzero.arena.openings import LevelOpenings
from pocketzero.arena.players import SearchPlayer
from pocketzero.arena.results import describe
from pocketzero.conf.schema import SelfPlay
from pocketzero.cores import available_cores
from pocketzero.engine.definition.game import Game, find_game
from pocketzero.engine.nets.layers import VALUE_SCALE, Layers
from pocketzero.engine.nets.sharing import sharing_for
from pocketzero.engine.play.searcher import UNLIMITED, Limit
from pocketzero.engine.play.selfplay import SelfPlayStyle
from pocketzero.errors import UserError
from pocketzero.learner import bench
from pocketzero.learner.compress.large_teacher import SIZES, train_large_teacher
from pocketzero.learner.compress.student import GAME_PASSES, DistillationJob, train_student
from pocketzero.learner.data.batches import Examples, encode, on_device
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.data.window import Window
from pocketzero.learner.device import choose_device, memory_errors
from pocketzero.learner.models.large import LargeNet
from pocketzero.learner.recipe import Recipe
from pocketzero.storage.folder import Folder
from pocketzero.storage.shard_store import ShardStore
from pocketzero.storage.shards import Shard, encode_shard

# Shares of the time. The last two are for each of the three students.
PLAYING_SHARE, TEACHER_SHARE, STUDENT_SHARE, MATCH_SHARE = 0.2, 0.3, 0.08, 0.07
SHARDS_A_CORE = 8
WINDOW_MEGABYTES = 8192
HELD_OUT = 16_384  # Positions that measure the losses. They come from a shard that no net learns.
GAMES, LIMIT = 5000, Limit(evals=4000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("game", help="a built-in game, or the path of yours")
    parser.add_argument("--run", help="a run whose teacher and shards to use")
    parser.add_argument("--minutes", type=float, default=6, help="the time for the trial")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, help="a new folder for the students")
    arguments = parser.parse_args()
    if not 0 < arguments.minutes < math.inf or arguments.seed < 0:
        parser.error("--minutes must be above 0, and --seed 0 or more")
    try:
        with memory_errors(), bench.scratch_cache():
            _run(find_game(arguments.game), arguments)
    except (UserError, OSError) as error:
        sys.exit(f"pocketzero: {error}")


def _run(game: Game, arguments: argparse.Namespace) -> None:
    fast = _fast_net(game, arguments.run)
    if arguments.out:
        arguments.out.mkdir(parents=True)
    torch.set_num_threads(1)
    device = choose_device("auto", _say)
    if device == "cuda":
        for record in bench.measurements({bench.NAMES[device]}):
            _say(f"The GPU's gradients match the CPU's.\n{record}")

    seconds, seed = 60 * arguments.minutes, arguments.seed
    recipe = _recipe(game)
    if arguments.run:
        store = ShardStore(Folder.open(arguments.run))
        shards = store.before(store.end)
    else:
        shards = _play(fast, PLAYING_SHARE * seconds, seed)
    window, held_out = _read(game, shards, recipe)
    _say(f"There are {len(window):,} positions, and the nets learn on {device}.")
    _say(f"The fast net: loss {_loss(fast, held_out):.4f}")

    job = DistillationJob(None, window, recipe, device, seed, seconds=TEACHER_SHARE * seconds)
    began = time.monotonic()
    large = train_large_teacher(fast.network.inputs, SIZES[device], job)
    loss = _large_loss(large, fast, held_out, device)
    shape = f"{large.width} wide and {large.depth} deep"
    _say(f"The large teacher, {shape}: loss {loss:.4f} after {time.monotonic() - began:.0f} s")

    job = replace(job, seconds=STUDENT_SHARE * seconds)
    for name, layers in _students(fast, large, job):
        net = new_net(
            game, fast.net.encoder.name, fast.net.architecture, {"value": layers}, fast.net.search
        )
        student = net_player(game, net, name)
        assert isinstance(student, SearchPlayer)
        if arguments.out:
            (arguments.out / f"{name}.safetensors").write_bytes(net.encode())
        match = Match(game, student, fast, LIMIT, LevelOpenings(fast))
        runner = on_threads(available_cores())
        result = play_match(match, GAMES, seed, runner, seconds=MATCH_SHARE * seconds)
        score = describe(result.figures())
        _say(f"{name}: loss {_loss(student, held_out):.4f}, and against the fast net {score}")


def _students(
    fast: SearchPlayer, large: LargeNet, job: DistillationJob
) -> Iterator[tuple[str, Layers]]:
    """Train three students of the fast net's shape, and yield each with its name."""
    inputs = fast.network.inputs
    jobs = {
        "direct": replace(job, steps=GAME_PASSES * len(job.window) / job.recipe.batch),
        "labelled": replace(job, labeller=large),
        "visited": replace(job, labeller=large, teacher=fast.network),
    }
    for name, own in jobs.items():
        yield name, train_student(inputs, fast.hidden, sharing_for(inputs, fast.hidden[0]), own)


def _fast_net(game: Game, run: str | None) -> SearchPlayer:
    """Return the net that has played the games: a run's teacher, or else the shipped one."""
    player = find_net_player(game, f"{run}/teacher.safetensors" if run else "teacher")
    if not isinstance(player, SearchPlayer):
        raise UserError(f"A large teacher needs a value net, and {player.label} is none.")
    return player


def _recipe(game: Game) -> Recipe:
    """Return a run's default recipe, with the game's own weight decay."""
    own = dict(setting.split("=", 1) for setting in game.train)
    return replace(bench.RECIPE, decay=float(own.get("learner.decay", bench.RECIPE.decay)))


def _play(fast: SearchPlayer, seconds: float, seed: int) -> Iterator[Shard]:
    """Play on all cores for these seconds, as a short run does."""
    usual, cores = SelfPlay(), available_cores()
    style = SelfPlayStyle(
        evals=fast.game.selfplay_evals,
        opening_plies=usual.opening_plies,
        temperature=usual.temperature,
        side_games=usual.side_games,
        side_plies=usual.side_plies,
    )
    seeds = np.random.default_rng(seed).integers(2**63, size=SHARDS_A_CORE * cores).tolist()

    def play(number: int) -> Shard:
        games = fast.self_play(style, seeds[number], UNLIMITED, seconds / SHARDS_A_CORE)
        return Shard(number, "a shard", encode_shard(games, fast.net.game, fast.net.id))

    with ThreadPoolExecutor(cores) as pool:
        return pool.map(play, range(len(seeds)))


def _read(game: Game, shards: Iterable[Shard], recipe: Recipe) -> tuple[Window, Examples]:
    """Return a window of all shards but the first, and some positions of that one."""
    shards = iter(shards)
    apart = Replay(game, WINDOW_MEGABYTES, recipe.horizon)
    replay = Replay(game, WINDOW_MEGABYTES, recipe.horizon, available_cores())
    apart.recall(shards, at_most=1)
    replay.recall(shards)
    for complaint in [*apart.complaints, *replay.complaints]:
        _say(complaint)
    if not replay.window:
        raise UserError("The trial needs two shards or more.")
    return replay.window, apart.window.sample(np.random.default_rng(1), HELD_OUT, len(apart.window))


def _loss(player: SearchPlayer, examples: Examples) -> float:
    states, targets = examples
    return float(np.mean((player.network.values(states) / VALUE_SCALE - targets) ** 2))


def _large_loss(large: LargeNet, fast: SearchPlayer, examples: Examples, device: str) -> float:
    batch = on_device(encode(fast.network.inputs, examples, np.random.default_rng(1)), device)
    parts = zip(*(tensor.split(SIZES[device].batch) for tensor in batch), strict=True)
    errors = [large(active, heads) - targets for active, heads, targets in parts]
    return torch.cat(errors).square().mean().item()


def _say(text: str) -> None:
    print(text, flush=True)


if __name__ == "__main__":
    main()
