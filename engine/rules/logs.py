"""Find the games in a log: a match's, a referee's, or a bot's lines among the arena's text."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pocketzero.engine.rules.positions import IllegalMove, Position, Rules, setup_text
from pocketzero.errors import UserError

MOST_MOVES = 10_000
MOST_BROKEN = 1000  # Pieces of broken JSON. Each costs a pass over the text.
LONGEST_TEXT = 200  # Characters of a name or a reason.

_OBJECT = re.compile(r'\{\s*"')
_GAME_KEY = re.compile(r'"moves"|^\{"(id|game)": ?"')
_ANSWER = re.compile(r"Standard Output Stream:\s*(?:> )?(.+)")  # As the arena shows it.


class BotTurn(NamedTuple):
    """What a bot said in one of its lines, before it moved."""

    ply: int
    id: str  # Its net's.
    value: float | None  # For the bot.


@dataclass(slots=True)
class LoggedGame:
    """A game as a log tells it. No rules have checked it yet."""

    line: int  # Where the log has its moves.
    game: str | None
    setup: str
    moves: list[str]
    players: list[str] | None  # By seat.
    opening: int  # The number of first moves that a match imposed.
    result: int | None  # For seat 0. A forfeit counts as a loss.
    forfeit: str | None  # Its reason.
    turns: list[BotTurn]  # Empty unless the game is from a bot's lines.
    answers: list[str] = field(default_factory=list)  # The output shown after the bot's last line.

    def continues(self, earlier: "LoggedGame") -> bool:
        follows = earlier.setup == self.setup and earlier.moves == self.moves[: len(earlier.moves)]
        return bool(self.turns and earlier.turns) and follows

    def replay(self, rules: Rules) -> Position:
        """Return the last position. Raise UserError if the game does not fit these rules."""
        end, fault = self.replay_legal_part(rules)
        if fault:
            raise fault
        return end

    def replay_legal_part(self, rules: Rules) -> tuple[Position, IllegalMove | None]:
        """Return the last position that legal moves reach, and what is wrong with the next move."""
        require_game(rules, self.game)
        position = rules.position(setup=self.setup)
        try:
            for move in self.moves:
                position = position.play(move)
        except IllegalMove as fault:
            return position, fault
        with suppress(IllegalMove):  # An illegal answer is how some games end.
            for answer in self.answers:
                position = position.play_reply(answer.strip())
        return position, None


class Log(NamedTuple):
    games: list[LoggedGame]
    damage: list[str]  # A message for each line that seems to be a game, but cannot be read.


def parse_log(text: str, name: str) -> Log:
    """Return the games in a text, or raise UserError if it has none.

    Each JSON object with moves is a game, but a bot's lines that continue each other are one.
    """
    games: list[LoggedGame] = []
    damage = []
    for line, found, text_after in _objects(text, name):
        try:
            game = _logged_game(line, found)
        except UserError as error:
            damage.append(f"{name}, line {line}: {error}")
            continue
        if games and game.continues(games[-1]):
            earlier = games.pop().turns
            earlier += game.turns
            game.turns = earlier
        if game.turns:
            game.answers = _ANSWER.findall(text_after)
        games.append(game)
    if not games:
        nothing = f'{name} holds no game. A game is JSON with a list of "moves".'
        raise UserError(damage[0] if damage else nothing)
    return Log(games, damage)


def require_game(rules: Rules, named: str | None) -> None:
    """Raise UserError if a record names another game than that of these rules."""
    if named not in (None, rules.game.name):
        raise UserError(f"This is a game of {named}, not {rules.game.name}.")


def moves_of(record: Mapping[str, Any]) -> list[str]:
    moves = record.get("moves")
    if not isinstance(moves, list):
        raise UserError('Each line needs a list of moves, such as {"moves": ["4", "3"]}.')
    if len(moves) > MOST_MOVES:
        raise UserError(f"A position can have {MOST_MOVES:,} moves, not {len(moves):,}.")
    return list(map(str, moves))


def _objects(text: str, name: str) -> Iterator[tuple[int, dict[str, Any] | str, str]]:
    """Yield each object with moves, or what is wrong with it, with its line and the text after."""
    spans = _spans(text, name)
    current = next(spans, None)
    line = 1
    counted = 0
    while current:
        start, end, found = current
        current = next(spans, None)
        line += text.count("\n", counted, start)
        counted = start
        yield line, found, text[end : current[0] if current else None]


def _spans(text: str, name: str) -> Iterator[tuple[int, int, dict[str, Any] | str]]:
    """Yield the start and the end of each object with moves, and it or what is wrong with it."""
    decoder = json.JSONDecoder()
    end = broken = 0
    while opening := _OBJECT.search(text, end):
        start = opening.start()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            broken += 1
            if broken > MOST_BROKEN:
                raise UserError(f"{name} has over {MOST_BROKEN:,} lines of broken JSON.") from error
            end = text.find("\n", opening.end()) + 1 or len(text)
            if _GAME_KEY.search(text[start : max(end, getattr(error, "pos", 0))]):
                reason = str(getattr(error, "msg", error)).removesuffix(" at")
                yield start, end, f"This is not JSON, and may be cut off: {reason}."
        else:
            if "moves" in record:
                yield start, end, record


def _logged_game(line: int, record: dict[str, Any] | str) -> LoggedGame:
    """Return a record's game. Only its moves must be sound: other keys count where they are."""
    if isinstance(record, str):
        raise UserError(record)
    moves = moves_of(record)
    name, players, forfeit = map(record.get, ("game", "players", "forfeit"))
    result = _number(record.get("result"), -1, 1)
    reason = None
    if isinstance(forfeit, dict) and (seat := _number(forfeit.get("seat"), 0, 1)) is not None:
        result = 1 if seat else -1
        reason = plain_text(forfeit.get("reason"))
    turns = []
    if "evals" in record:
        value = _number(record.get("value"), -1, 1)
        turns.append(BotTurn(len(moves), plain_text(record.get("id", "")), value))
    has_players = isinstance(players, list) and len(players) == 2
    return LoggedGame(
        line=line,
        game=None if name is None else plain_text(name).lower(),
        setup=setup_text(record.get("setup")),
        moves=moves,
        players=list(map(plain_text, record["players"])) if has_players else None,
        opening=int(_number(record.get("opening"), 0, len(moves)) or 0),
        result=int(result) if result in (1, 0, -1) else None,
        forfeit=reason,
        turns=turns,
    )


def _number(value: Any, least: float, most: float) -> float | None:
    """Return a number within these bounds, also one that is written as text, or else None."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if least <= number <= most else None


def plain_text(value: object) -> str:
    """Return a log's value as valid text of a length that can be shown. It keeps the end."""
    text = str(value)
    if len(text) > LONGEST_TEXT:
        text = "…" + text[-LONGEST_TEXT:]
    return text.encode(errors="replace").decode()
