"""What a stored file says about the game and the input set that it was made for."""

from dataclasses import asdict, dataclass
from typing import Any

from pocketzero.errors import UserError


@dataclass(frozen=True)
class Fingerprint:
    """The name of a game or of an input set, and a fingerprint of how it behaves."""

    name: str
    fingerprint: str
    setups: tuple[str, ...] = ()  # The setups of the fixed games behind a game's fingerprints.

    @staticmethod
    def read(facts: dict[str, Any]) -> "Fingerprint":
        setups = tuple(map(str, facts.get("setups", ())))
        return Fingerprint(str(facts["name"]), str(facts["fingerprint"]), setups)

    def facts(self) -> dict[str, Any]:
        """Return the fields as a file's header stores them, with empty setups left out."""
        return {key: value for key, value in asdict(self).items() if value != ()}

    def require(self, stored: "Fingerprint", what: str, source: str) -> None:
        """Refuse a file that was made for something else. `what` is "game" or "input set"."""
        if stored.name != self.name:
            raise UserError(f"{source} is for the {what} {stored.name}, not {self.name}.")
        if stored.fingerprint != self.fingerprint:
            changed = "rules of" if what == "game" else what
            raise UserError(f"The {changed} {self.name} changed after {source} was made.")
