"""Is this run any good? The answers that the report, MLflow and a command's end all give."""

from dataclasses import dataclass, field

from pocketzero.arena.results import caveats, describe, describe_seats
from pocketzero.errors import UserError
from pocketzero.pipeline.reporting.advice import advise
from pocketzero.pipeline.reporting.diagnosis import diagnose
from pocketzero.pipeline.reporting.summary import Rung, Strength, Summary
from pocketzero.storage import run
from pocketzero.storage.folder import Folder
from pocketzero.storage.run import RunState

WHERE = "Where is the bot?"
STRENGTH = "How strong is it?"
LEARNING = "Is it still learning?"
NEXT = "What next?"
TROUBLES = ("stalled", "worsening", "circling")
WIDEST_LEVEL = 0.2  # A wider interval around 50% says nothing.
SATURATED = 0.9  # A reference that is beaten by this score no longer tells bots apart.


@dataclass(frozen=True)
class Answer:
    question: str
    headline: str
    details: list[str] = field(default_factory=list)
    command: str = ""  # One that the user can copy.
    is_trouble: bool = False

    def __str__(self) -> str:
        lines = [*self.details, self.command] if self.command else self.details
        return "\n  ".join([self.headline, *lines])


def answers(folder: Folder, state: RunState) -> list[Answer]:
    """Say where the bot is, how strong it is, whether the run still learns, and what to do next."""
    summary = Summary.read(folder)
    found = [_where(folder, state, summary), _strength(state, summary)]
    if not state.iteration:
        return found
    diagnosis = diagnose(state)
    is_trouble = diagnosis.kind in TROUBLES
    return [
        *found,
        Answer(LEARNING, diagnosis.verdict, [diagnosis.evidence], is_trouble=is_trouble),
        Answer(NEXT, *advise(folder, state, diagnosis)),
    ]


def conclusion(folder: Folder) -> str:
    """Return the last words of a command that makes a bot."""
    if not folder.has(run.SUMMARY):
        raise UserError(f"{folder.at(run.SUMMARY)} is missing. `pocketzero distill` makes another.")
    return "\n".join(map(str, answers(folder, RunState.read(folder))))


def _where(folder: Folder, state: RunState, summary: Summary | None) -> Answer:
    if summary and summary.bot:
        size = f"{summary.bot.characters:,} of {summary.limit:,} characters"
        details = []
        if summary.iterations < state.iteration:
            details.append(f"It was made at iteration {summary.iterations} of {state.iteration}.")
        return Answer(WHERE, f"The bot is {folder.at(run.BOT)} ({size}).", details)
    if folder.has(run.BOT):
        return Answer(WHERE, f"The bot is {folder.at(run.BOT)}.")
    teacher = f"The teacher is {folder.at(run.TEACHER)}."
    if summary:
        return Answer(WHERE, teacher, ["It plays as it is, since this run makes no bot."])
    return Answer(WHERE, "There is no bot yet.", [teacher] if state.is_trained else [])


def _strength(state: RunState, summary: Summary | None) -> Answer:
    if not summary:
        return Answer(STRENGTH, "No closing match has measured it yet.", _latest_reference(state))
    strength = summary.strength
    details = [
        f"Against {strength.opponent} at {strength.ms:g} ms a move it scored {describe(strength)}."
    ]
    if not summary.bot:
        details.append(describe_seats(strength))
    if strength.b_ms > 2 * strength.ms:
        details.append(f"That opponent took {strength.b_ms:.0f} ms a move.")
    details += [*caveats(strength), *map(str, summary.ladder)]
    if strength.score >= SATURATED and summary.bot:
        details.append(
            f"So high a score against {strength.opponent} no longer tells bots apart. For a "
            "harder test, give reference= a stronger player."
        )
    # The reference may be on the ladder too, and one verdict on an opponent is enough.
    rungs = [rung for rung in summary.ladder if rung.opponent != strength.opponent]
    return Answer(STRENGTH, " ".join(map(_verdict, [strength, *rungs])), details)


def _verdict(result: Strength) -> str:
    """Say who is the stronger, if the result's whole interval agrees."""
    opponent = result.opponent
    if isinstance(result, Rung) and result.odds != 1:
        opponent += f" when that has {result.time}"
    if result.score_low > 0.5:
        return f"It beats {opponent}."
    if result.score_high < 0.5:
        return f"It loses to {opponent}."
    if result.score_high - result.score_low <= WIDEST_LEVEL:
        return f"It is about level with {opponent}."
    return (
        f"Its {result.games} games against {result.opponent} are too few to tell who is stronger."
    )


def _latest_reference(state: RunState) -> list[str]:
    for number in range(state.iteration, 0, -1):
        if match := state.history[number - 1].gate.reference:
            return [
                f"Against the reference, net {number} scored {match.reference_score:.1%} (95% "
                f"interval {match.reference_score_low:.1%} to {match.reference_score_high:.1%}) "
                f"in {match.reference_games} quick games."
            ]
    return []
