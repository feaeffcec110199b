"""Set a run folder up for training: its state, its copy of the game, and its settings."""

import uuid
from dataclasses import asdict, replace

from pocketzero.arena.nets import encoder_fingerprint, game_fingerprint
from pocketzero.conf.compose import to_yaml
from pocketzero.conf.schema import Search, Teacher
from pocketzero.engine.definition.settings import TRAINED_CONSTANTS
from pocketzero.passwords import without_passwords
from pocketzero.pipeline.plan.plan import Plan
from pocketzero.storage import run
from pocketzero.storage.run import RunState
from pocketzero.storage.seals import is_sealed, sealed

CONFIG_HEADING = "# The settings as they were last used. To change one, give it to `train`.\n"


def open_run(plan: Plan, state: RunState | None, cores: int) -> RunState:
    """Save the state under this plan's settings, with the game's files and what `from=` gives."""
    game, folder = plan.game, plan.folder
    if state is None:
        state = RunState(
            uuid.uuid4().hex,
            game=game_fingerprint(game),
            encoder=encoder_fingerprint(game, plan.encoder),
            hidden=plan.teacher_shape(cores),
            overrides=[],
            method=plan.config.method,
        )
    state.overrides = plan.overrides
    state.finished = None
    state.save(folder)
    folder.sweep_up()
    for name, text in _game_files(plan).items():
        folder.write_keeping(name, text, is_ours=lambda _: False)  # The user wrote each version.
    if plan.origin and state.inherited is None:
        state.inherited = state.shards = plan.origin.copy_into(folder)
        state.save(folder)
    return state


def has_this_game(plan: Plan) -> bool:
    """Say whether the run's copy of the game is the present one, to the letter."""
    folder = plan.folder
    return all(
        folder.has(name) and folder.read(name) == text for name, text in _game_files(plan).items()
    )


def record_settings(plan: Plan, state: RunState, device: str, cores: int) -> None:
    """Write config.yaml, with the values filled in that self-play uses on so many cores."""
    game, config = plan.game, plan.config
    constants = asdict(game.search) | plan.method.net_settings()
    used = replace(
        config,
        game=game.name,
        encoder=plan.encoder,
        minutes=None if config.iterations else plan.seconds / 60,
        device=device,
        cores=cores,
        run=replace(config.run, dir=plan.folder.path),
        teacher=Teacher(state.hidden),
        student=replace(config.student, encoder=plan.student_encoder if plan.makes_bot else None),
        search=Search(**{name: constants[name] for name in TRAINED_CONSTANTS}),
        selfplay=replace(config.selfplay, evals=plan.style(cores).evals),
        tracking=replace(config.tracking, uri=None),
        reference=without_passwords(config.reference),
        cluster=config.cluster and without_passwords(config.cluster),
    )
    text = sealed(CONFIG_HEADING + to_yaml(used))
    plan.folder.write_keeping(run.CONFIG, text.encode(), is_sealed)


def _game_files(plan: Plan) -> dict[str, bytes]:
    game = plan.game
    return {
        f"game/{game.name}.hpp": game.header.encode(),
        f"game/{game.name}.yaml": game.settings.encode(),
    }
