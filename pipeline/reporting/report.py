"""report.html: a run at a glance, on one page that needs no other file."""

import csv
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import yaml

from pocketzero.pipeline.reporting import svg
from pocketzero.pipeline.reporting.answers import answers
from pocketzero.pipeline.reporting.events import counted
from pocketzero.pipeline.reporting.summary import Summary
from pocketzero.pipeline.reporting.svg import Plot, plot
from pocketzero.pipeline.reporting.trend import elo_curve
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

History = Sequence[dict[str, float]]


def write_report(folder: Folder) -> None:
    """Write report.html.

    It is made from the folder alone, since a trainer and a distillation may both be at work there.
    """
    state = RunState.read(folder)
    config = yaml.safe_load(folder.read(run.CONFIG))
    curve = elo_curve(state.matches, state.iteration)
    history = [
        record.flat()
        | {"elo": strength.elo, "elo_low": strength.low, "elo_high": strength.high}
        | {"gate_busy": record.gate_busy}
        for record, strength in zip(state.history, curve, strict=True)
    ]
    summary = Summary.read(folder)
    students = folder.read(run.STUDENTS).decode() if folder.has(run.STUDENTS) else ""
    page = _template().render(
        name=Path(folder.path).name,
        state=state,
        positions=sum(record.learning.positions for record in state.history),
        iterations=counted(state.iteration, "iteration"),
        answers=answers(folder, state),
        plots=list(filter(None, _plots(history, config))),
        times=_times(folder, state),
        summary=summary,
        students=list(csv.DictReader(students.splitlines())),
        area=svg,
    )
    folder.write(run.REPORT, page.encode(errors="replace"))


def _plots(history: History, config: Mapping[str, Any]) -> list[Plot | None]:
    gate = config["gate"]
    whole = (0, 1)
    forfeits = sum(m.get("reference_forfeits", 0) for m in history)
    forfeit_note = f" It forfeited {forfeits:,.0f} of these games." if forfeits else ""
    return [
        plot(
            "Strength",
            "Elo above the net that began the run, with its 95% interval. The curve is fitted to "
            "matches fixed in advance, so the gate's luck does not lift it.",
            history,
            {"elo": "Elo"},
            form="+,.0f",
        ),
        plot(
            f"Score against {config['reference']}",
            f"At {gate['reference_ms']:g} ms a move, with its 95% interval. A program may keep its "
            f"own clock.{forfeit_note}",
            history,
            {"reference_score": "score"},
            form=".0%",
            including=whole,
        ),
        plot(
            "The gate",
            f"Each net against the best before it, at {gate['evals']:,} evaluations a move. "
            "Over 50% promotes it.",
            history,
            {"gate_score": "score"},
            form=".0%",
            including=(0.4, 0.6),
        ),
        plot(
            "Best moves",
            "The share of solved positions in which the net keeps the exact result.",
            history,
            {"exact_moves_seat0": "seat 0", "exact_moves_seat1": "seat 1"},
            form=".0%",
            including=(0.5, 1),
        ),
        plot(
            "Loss",
            "It may rise while the nets improve, since their games grow harder to judge.",
            history,
            {"loss": "in training", "fresh_loss": "on new games"},
            form=".3g",
        ),
        plot(
            "Throughput",
            "New positions a second.",
            history,
            {"positions_per_second": "positions"},
            form=",.0f",
        ),
        plot(
            "Time at work",
            "CPU time. Workers get less while they wait for the learner, or share their cores.",
            history,
            {"workers_busy": "workers", "learner_busy": "learner", "gate_busy": "gate"},
            form=".0%",
            including=whole,
        ),
    ]


def _times(folder: Folder, state: RunState) -> dict[str, float]:
    """Return the run's seconds, by what they were spent on."""
    if not state.history:
        return {}
    loop = sum(record.timing.seconds for record in state.history)
    last = state.history[-1].timing.run_seconds
    times = {
        "starts, and earlier bots": max(0, last - loop),
        "self-play, learning and the gate": loop,
    }
    if state.finished is not None and folder.has(run.CLOCK):
        times["the bot and the closing match"] = max(
            0, folder.read_json(run.CLOCK)["seconds"] - last
        )
    return times


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    return environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
