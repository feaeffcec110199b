"""The candidates for a bot: which shapes to try within the limit, and their training."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from pocketzero.arena.players import SearchPlayer
from pocketzero.engine.nets.inputs import load_inputs
from pocketzero.engine.nets.layers import Layers
from pocketzero.engine.nets.network import load_shape
from pocketzero.engine.nets.sharing import Sharing, sharing_for
from pocketzero.errors import UserError
from pocketzero.export.packing import BITS, packed_length, with_levels
from pocketzero.export.rounding import fitted
from pocketzero.export.size import can_list_sharing, code_length, least_limit
from pocketzero.export.verify import bot_player
from pocketzero.learner.data.replay import Replay
from pocketzero.learner.device import choose_device, feeding_threads, memory_errors
from pocketzero.learner.optimising.cpu_kernels import load_kernels_for
from pocketzero.pipeline.plan.plan import NARROWEST, Plan
from pocketzero.storage.run import RunState
from pocketzero.storage.shard_store import ShardStore

SECONDS_EACH = 30  # The core seconds that a candidate needs to be worth training.
MOST_CANDIDATES = 4
COUNTED_STEPS = 100  # A candidate's training steps for each iteration of a counted run.
LOADING_SHARE = 0.25  # The largest share of the distilling time for reading games.
LEAST_BITS = 0.5  # A shape that would get fewer bits per stored weight is not tried.
LEAST_SPARSE_ROOM = 10_000  # The fewest characters that a sparse first layer needs.
ARTICLES_LEVELS = 197  # Quantisation levels of the articles' recipe.


@dataclass(frozen=True)
class Shape:
    """The architecture of one candidate."""

    encoder: str
    hidden: list[int]
    articles: bool = False  # The articles' recipe: no weight sharing, and no teacher.
    sparse: bool = (
        False  # Its tied weights are too many to list, so it is trained whole and pruned.
    )


def make_candidates(
    plan: Plan,
    state: RunState,
    teacher: SearchPlayer,
    cores: int,
    seconds: float,
    say: Callable[[str], None],
) -> dict[str, SearchPlayer]:
    """Return students that fit the limit, by name, the likeliest winner first."""
    deadline = time.monotonic() + seconds
    shapes = _shapes(plan, teacher, cores * seconds)
    nets: dict[int, Layers] = {}
    for index, shape in enumerate(shapes):
        if ready := _untrained(plan, teacher, shape):
            nets[index] = ready
    if waiting := [i for i in range(len(shapes)) if i not in nets]:
        trained = _train(plan, state, teacher, [shapes[i] for i in waiting], cores, deadline, say)
        nets |= zip(waiting, trained, strict=True)
    fitting = {}
    for index, shape in enumerate(shapes):
        student = _student(plan, shape, nets[index])
        rounded = fitted(student, plan.config.export.limit, most_error=1) if shape.sparse else None
        if rounded:
            fitting[_name(shape)] = _student(plan, shape, rounded.player.net.layers)
        elif _fits(plan, shape, nets[index]):
            fitting[_name(shape)] = student
    if not fitting:
        raise UserError(
            f"No student came within export.limit={plan.config.export.limit}. Raise it."
        )
    return fitting


def _student(plan: Plan, shape: Shape, layers: Layers) -> SearchPlayer:
    return bot_player(plan.player(shape.hidden, {"value": layers}, "the student", shape.encoder))


def _name(shape: Shape) -> str:
    suffix = " (articles)" if shape.articles else ""
    return f"{shape.encoder} {'x'.join(map(str, shape.hidden))}{suffix}"


def _shapes(plan: Plan, teacher: SearchPlayer, core_seconds: float) -> list[Shape]:
    """Return the shapes to try: the widest within the limit, the articles', then narrower ones."""
    chosen = plan.config.student
    limit = plan.config.export.limit
    encoder = plan.student_encoder
    known = plan.game.articles
    articles = [Shape(known.encoder, known.hidden, articles=True)] if known else []
    if plan.articles:
        return articles
    if chosen.hidden:
        return [Shape(encoder, chosen.hidden, sparse=_is_sparse(plan, encoder, chosen.hidden))]
    if _is_sparse(plan, encoder, teacher.hidden):
        return [Shape(encoder, teacher.hidden, sparse=True)]
    ladder = []
    width, *second = teacher.hidden
    while width > NARROWEST:
        ladder.append(Shape(encoder, [width, *second]))
        # The engine works on 16 units at a time.
        width = width // 32 * 16 if width > 32 else width // 2
        second = [min(second[0], width)] if second and width >= 16 else []
    narrowest = Shape(encoder, [min(NARROWEST, teacher.hidden[0])])
    ladder = [shape for shape in ladder if _can_feed(plan, shape)] or [narrowest]
    articles = [s for s in articles if least_limit(plan.game, s.encoder, s.hidden) <= limit]
    affordable = int(min(max(2, core_seconds / SECONDS_EACH), MOST_CANDIDATES))
    return [ladder[0], *articles, *ladder[1:]][: chosen.candidates or affordable]


def _spare(plan: Plan, shape: Shape) -> int:
    """Return the characters that the limit leaves for the shape's first layer."""
    return plan.config.export.limit - least_limit(plan.game, shape.encoder, shape.hidden)


def _can_feed(plan: Plan, shape: Shape) -> bool:
    """Say whether the limit leaves at least LEAST_BITS for each stored weight."""
    sharing = _sharing(plan, shape)
    stored = sharing.size * shape.hidden[0] // sharing.blocks
    return _spare(plan, shape) * BITS >= LEAST_BITS * stored


def _sharing(plan: Plan, shape: Shape) -> Sharing:
    """Return the student's weight sharing, unless a bot can neither list it nor be sparse."""
    inputs = load_inputs(plan.game, shape.encoder)
    shares = shape.sparse or _can_list_sharing(plan, shape.encoder, shape.hidden)
    return sharing_for(inputs, shape.hidden[0], shares and plan.recipe.share and not shape.articles)


def _can_list_sharing(plan: Plan, encoder: str, hidden: Sequence[int]) -> bool:
    sharing = sharing_for(load_inputs(plan.game, encoder), hidden[0], plan.recipe.share)
    return can_list_sharing(plan.game, encoder, hidden, sharing, plan.config.export.limit)


def _is_sparse(plan: Plan, encoder: str, hidden: list[int]) -> bool:
    """Say whether a bot has no room to list this net's sharing, but has room for a sparse layer."""
    if _can_list_sharing(plan, encoder, hidden):
        return False
    sparse_code = code_length(plan.game, encoder, hidden, sparse=True)
    more_code = sparse_code - code_length(plan.game, encoder, hidden)
    return _spare(plan, Shape(encoder, hidden)) - more_code >= LEAST_SPARSE_ROOM


def note_on_ties(plan: Plan, teacher_hidden: list[int]) -> str | None:
    """Return a note on what the bot keeps of an input set that is too large to list, or None."""
    encoder = plan.student_encoder
    hidden = plan.config.student.hidden or teacher_hidden
    if not plan.makes_bot or plan.articles or _can_list_sharing(plan, encoder, hidden):
        return None
    size = load_inputs(plan.game, encoder).size
    too_many = f"{encoder} has {size:,} inputs, too many to list in the bot."
    if not _is_sparse(plan, encoder, hidden):
        return (
            f"{too_many} Within export.limit={plan.config.export.limit} the bot will lose their "
            "symmetries and factors, and may be far weaker than its teacher."
        )
    return (
        f"{too_many} The bot will keep the symmetries, and weights for the inputs that occur most. "
        "The others will only have their factors' weights, if any."
    )


def _fits(plan: Plan, shape: Shape, layers: Layers) -> bool:
    code = code_length(plan.game, shape.encoder, shape.hidden)
    return code + packed_length(layers) <= plan.config.export.limit


def _untrained(plan: Plan, teacher: SearchPlayer, shape: Shape) -> Layers | None:
    """Return the teacher's own layers if they have this shape and fit, or else None."""
    if (shape.encoder, shape.hidden) != (teacher.net.encoder.name, teacher.hidden):
        return None
    if shape.sparse:
        return teacher.net.layers
    layers = (
        with_levels(teacher.net.layers, ARTICLES_LEVELS) if shape.articles else teacher.net.layers
    )
    return layers if layers and _fits(plan, shape, layers) else None


def _train(
    plan: Plan,
    state: RunState,
    teacher: SearchPlayer,
    shapes: list[Shape],
    cores: int,
    deadline: float,
    say: Callable[[str], None],
) -> list[Layers]:
    """Distil a student of each shape: side by side on one core each, or in turns on a GPU."""
    import torch

    from pocketzero.learner.compress.student import GAME_PASSES, DistillationJob, train_student

    torch.set_num_threads(1)
    recipe = plan.recipe
    # The learner's GPU may be on another machine, so this one may well have none.
    device = "cpu" if plan.config.device == "cpu" else choose_device("auto", say)
    threads = min(cores, len(shapes)) if device == "cpu" else 1
    replay = Replay(plan.game, recipe.window_megabytes, recipe.horizon, feeding_threads(device))

    def compile_for(shape: Shape) -> None:
        load_shape(plan.game, shape.encoder, *shape.hidden)
        load_kernels_for(
            load_inputs(plan.game, shape.encoder), shape.hidden[0], _sharing(plan, shape)
        )

    def train(shape: Shape, job: DistillationJob) -> Layers:
        inputs = load_inputs(plan.game, shape.encoder)
        fits = partial(_fits, plan, shape)
        if shape.articles:
            passes = GAME_PASSES * len(replay.window) / recipe.batch
            job = replace(job, teacher=None, steps=min(job.steps, passes))
        layers = train_student(
            inputs, shape.hidden, _sharing(plan, shape), job, None if shape.sparse else fits
        )
        levelled = with_levels(layers, ARTICLES_LEVELS) if shape.articles else None
        return levelled if levelled and fits(levelled) else layers

    with memory_errors(), ThreadPoolExecutor(threads) as pool:
        compiling = pool.map(compile_for, shapes)
        enough = time.monotonic() + LOADING_SHARE * (deadline - time.monotonic())
        shards = takewhile(
            lambda _: not replay.window or time.monotonic() < enough,
            ShardStore(plan.folder).before(state.shards),
        )
        replay.recall(shards, at_most=state.history[-1].learning.window)
        for complaint in replay.complaints:
            say(complaint)
        if not replay.window:
            raise UserError(
                f"A student learns from games, and {plan.folder.at('shards')} has none."
            )
        list(compiling)
        seconds = max(1, deadline - time.monotonic()) / math.ceil(len(shapes) / threads)
        steps = COUNTED_STEPS * (plan.config.iterations or math.inf)
        job = DistillationJob(
            teacher.network, replay.window, recipe, device, plan.config.seed, steps, seconds
        )
        try:
            return list(pool.map(partial(train, job=job), shapes))
        finally:
            job.cancelled.set()
