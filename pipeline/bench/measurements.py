"""The `bench` command: fixed work, each measured beside its baseline. docs/speed.md explains it."""

import json
import os
import resource
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from pocketzero.arena.lookup import find_net_player, source_player
from pocketzero.arena.players import NetPlayer, QPlayer, SearchPlayer
from pocketzero.arena.programs import split_command
from pocketzero.engine.bench.baselines import Expansions, ScalarNet
from pocketzero.engine.bench.timing import Measurement, Rate, measure, rate
from pocketzero.engine.definition.game import Game
from pocketzero.engine.native.compiler import build, find_compiler
from pocketzero.engine.nets.fingerprint import fixed_positions
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import layer_shapes
from pocketzero.engine.nets.network import Network
from pocketzero.engine.play.searcher import Limit, Searcher
from pocketzero.engine.rules.positions import Position, load_rules
from pocketzero.engine.rules.states import stack
from pocketzero.errors import UserError
from pocketzero.export.source import bot_source
from pocketzero.export.verify import bot_player
from pocketzero.pipeline.bench import cluster as cluster_bench

POSITIONS = 8
EVALS = 100_000  # Evaluations per position. A move in the arena gets one to five times as many.
PLAYOUTS = 1000
SCALAR_POSITIONS = 10_000
BOT_MS = 200
WIDTH = 64  # A narrower first layer is padded to this.
NAMES = (
    "nodes",
    "search",
    "search_vs_inference",
    "simd_vs_scalar",
    "bot_vs_optimised",
    "threads_vs_one",
    "mcts",
    "learner_vs_embeddingbag",
    "gpu_learner_vs_embeddingbag",
    *cluster_bench.NAMES,
)


def measurements(
    game: Game, player: str | None, rival: str | None, only: Collection[str] | None
) -> Iterator[Measurement]:
    """Yield the measurements that apply to the game.

    A user's game has no shipped net, so most of its measurements need `player`.
    """
    if unknown := [name for name in only or () if name not in NAMES]:
        raise UserError(f"There is no measurement '{unknown[0]}'. Choose from: {', '.join(NAMES)}.")
    bench = Bench(game, player)
    jobs: dict[str, Callable[[], Measurement]] = {}
    teacher = bench.net_player if game.built_in or player else None
    if isinstance(teacher, SearchPlayer):
        jobs = bench.of_search(rival)
    elif isinstance(teacher, QPlayer):
        jobs = {"simd_vs_scalar": partial(bench.qnets, teacher)}
    jobs["mcts"] = bench.mcts
    yield from (job() for name, job in jobs.items() if not only or name in only)
    if isinstance(teacher, SearchPlayer):
        yield from cluster_bench.measurements(teacher, only)
    if game.built_in and any("learner" in name for name in only or NAMES):
        from pocketzero.learner import bench as learner

        if game.name == learner.GAME:
            yield from learner.measurements(only)


class Bench:
    """The measurements of one game's engine, which share their nets and positions."""

    def __init__(self, game: Game, player: str | None) -> None:
        self._game, self._player = game, player
        self._rules = load_rules(game)

    def of_search(self, rival: str | None) -> dict[str, Callable[[], Measurement]]:
        """Return the measurements of a value net's search, by name."""
        jobs = {
            "nodes": self.nodes,
            "search": lambda: self.search(rival),
            "search_vs_inference": self.inference,
            "simd_vs_scalar": self.scalar,
            "threads_vs_one": self.threads,
        }
        return jobs | ({"bot_vs_optimised": self.bot} if self._game.arena else {})

    @cached_property
    def net_player(self) -> NetPlayer:
        return find_net_player(self._game, self._player or "teacher")

    @property
    def teacher(self) -> SearchPlayer:
        return bot_player(self.net_player)

    @cached_property
    def network(self) -> Network:
        """Return the teacher's network, with its first layer padded to WIDTH.

        New units have zero weights. They cost as much as any, and leave the tree the same.
        """
        inputs = self.teacher.network.inputs
        layers = self.teacher.net.layers
        hidden = self.teacher.hidden
        wide = [max(hidden[0], WIDTH), *hidden[1:]]
        if wide == hidden or inputs.patterns:
            return self.teacher.network
        shapes = layer_shapes(inputs, wide).items()
        padding = {
            name: [(0, n) for n in np.subtract(shape, layers[name].shape)] for name, shape in shapes
        }
        return Network(
            inputs, wide, {name: np.pad(layers[name], padding[name]) for name in padding}
        )

    @cached_property
    def positions(self) -> list[Position]:
        """Return positions from the teacher's self-play where no quick proof ends a search."""
        searcher = self.teacher.seat()
        found: list[Position] = []
        starts = [p for p in fixed_positions(self._game) if len(p.moves) == 2 and not p.over]
        for number, position in enumerate(starts[::2]):
            searcher.begin(1)
            while len(position.moves) < 2 + 3 * (number % POSITIONS) and not position.over:
                position = searcher.move(position, Limit(evals=2000))
            if not position.over and not searcher.think(position, Limit(evals=EVALS)).proven:
                found.append(position)
            if len(found) == POSITIONS:
                break
        return found or fixed_positions(self._game)[:1]

    @cached_property
    def expansions(self) -> Expansions:
        return Expansions(
            self.network, self.teacher.tuning, stack(self._rules, self.positions), EVALS
        )

    def nodes(self) -> Measurement:
        count = self.expansions.nodes
        return Measurement(self._game.name, "nodes", count, "nodes", low=count, high=count)

    def search(self, rival: str | None) -> Measurement:
        return self._measure("search", self._searching(), self._rival(rival) if rival else None)

    def inference(self) -> Measurement:
        return self._measure("search_vs_inference", self._searching(), self._inferring())

    def scalar(self) -> Measurement:
        net = ScalarNet(self.network.inputs, self.network.hidden, self.network.layers)
        states = self.expansions.children(self.expansions.evals // SCALAR_POSITIONS + 1)
        return self._measure(
            "simd_vs_scalar", self._inferring(), rate(lambda: len(net.values(states)))
        )

    def qnets(self, player: QPlayer) -> Measurement:
        own = [p for p in fixed_positions(self._game) if not p.over and not p.mover]
        states = stack(self._rules, own * (SCALAR_POSITIONS // len(own) + 1))
        inputs = load_inputs(self._game, player.net.encoder.name)
        scalar_net = ScalarNet(inputs, player.hidden, player.net.nets["seat0"])
        qnets = player.qnets
        ours = rate(lambda: len(qnets.values(states)))
        plain = rate(lambda: len(scalar_net.values(states)))
        return self._measure("simd_vs_scalar", ours, plain)

    def threads(self) -> Measurement:
        two = self._searching(threads=2, clock=time.perf_counter, evals=3 * EVALS)
        one = self._searching(threads=1, clock=time.perf_counter, evals=3 * EVALS)
        return self._measure("threads_vs_one", two, one)

    def bot(self) -> Measurement:
        student = bot_player(find_net_player(self._game, self._player or "student"))
        source = bot_source(student)
        flags = ["-O3"]
        if find_compiler().defines("__AVX2__"):
            flags += ["-mavx2", "-mbmi2"]
        plain = source_player(self._game, source, "bot.cpp").command
        optimised = [str(build("bot.cpp", source, flags))]
        return self._measure(
            "bot_vs_optimised", self._first_turn(plain), self._first_turn(optimised)
        )

    def mcts(self) -> Measurement:
        searcher = self._rules.mcts_player(self._game.mcts_c, 1)
        early = [p for p in fixed_positions(self._game) if len(p.moves) <= 2 and not p.over]
        playing = rate(lambda: _search(searcher, early[: 2 * POSITIONS], PLAYOUTS))
        return measure(self._game.name, "mcts", "playouts/s", playing, None)

    def _measure(self, name: str, ours: Rate, baseline: Rate | None) -> Measurement:
        return measure(self._game.name, name, "evaluations/s", ours, baseline)

    def _searching(
        self, threads: int = 1, clock: Callable[[], float] = time.process_time, evals: int = EVALS
    ) -> Rate:
        searcher = self.network.searcher(replace(self.teacher.tuning, threads=threads))
        positions = self.positions
        return rate(lambda: _search(searcher, positions, evals), clock)

    def _inferring(self) -> Rate:
        def infer(work: Expansions = self.expansions) -> int:
            work.infer()
            return work.evals

        return rate(infer)

    def _first_turn(self, command: Sequence[str]) -> Rate:
        """Return a bot's rate: its own count of evaluations over its CPU time, with start-up."""
        position = fixed_positions(self._game)[0]
        lines = "".join(
            f"{line}\n" for line in self._rules.intro(position.mover) + position.prompt()
        )

        def think() -> int:
            settings = os.environ | {"POCKETZERO_MS": str(BOT_MS)}
            done = subprocess.run(
                command, input=lines, env=settings, capture_output=True, text=True
            )
            return int(json.loads(done.stderr)["evals"])

        return rate(think, _childrens_time)

    def _rival(self, command: str) -> Rate:
        """Return the rate of a rival program.

        The program reads one position's moves per line, and ends its output with its evaluations
        and CPU seconds.
        """
        lines = "".join(" ".join(position.moves) + "\n" for position in self.positions)

        def think() -> float:
            done = subprocess.run(
                split_command(command), input=lines, capture_output=True, text=True
            )
            try:
                evals, seconds = map(float, done.stdout.split()[-2:])
                return evals / seconds
            except (ValueError, ZeroDivisionError) as error:
                raise UserError(
                    f"'{command}' printed no evaluations and seconds. {done.stderr[:300]}"
                ) from error

        return think


def _search(searcher: Searcher, positions: Sequence[Position], evals: int) -> int:
    done = 0
    for position in positions:
        searcher.reset(position.state)
        done += searcher.think(Limit(evals=evals)).evals
    return done


def _childrens_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
