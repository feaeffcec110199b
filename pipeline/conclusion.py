"""The last words of `train` and `distill`: where the result is, and how strong."""

from pocketzero.arena.results import caveats, describe, describe_seats
from pocketzero.storage import run
from pocketzero.storage.folder import Folder


def conclusion(folder: Folder) -> str:
    summary = folder.read_json(run.SUMMARY)
    strength = summary["strength"]
    if "bot" not in summary:
        return (
            f"The teacher is {folder.at(run.TEACHER)}.\nAgainst {strength['opponent']} it scored "
            f"{describe(strength)}.\n{describe_seats(strength)}"
        )
    lines = [
        f"The bot is {folder.at(run.BOT)} "
        f"({summary['bot']['characters']:,} of {summary['limit']:,} characters).",
        f"Against {strength['opponent']} at {strength['ms']:g} ms a move it scored "
        f"{describe(strength)}.",
    ]
    if strength["b_ms"] > 2 * strength["ms"]:
        lines.append(f"That opponent took {strength['b_ms']:.0f} ms a move.")
    return "\n".join([*lines, *caveats(strength)])
