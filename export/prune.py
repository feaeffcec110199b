"""Drop the parts of C++ that a bot does not use. All of it works on the shrinker's tokens.

Each function drops only forms that it knows, and keeps any other as it is.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")
HEADED = ("if", "for", "while", "switch")  # Statements with a head in brackets, and then a body.
# Keywords before brackets, and the functions that the language calls without naming them.
NOT_FUNCTIONS = {*HEADED, "catch", "constexpr", "requires", "noexcept", "decltype", "begin", "end"}
# The engine's names for a game's own objects and types. Only their members come from the game.
PROBE = re.compile(
    r"requires \{ (?:(?:game|game_|next|trail \. game) \.|(?:Game|Inputs) ::) (\w+) "
    r"\( (?:\w+ (?:, \w+ )*)?\) ; \}"
)


def words_in(tokens: Iterable[str]) -> list[str]:
    """List every word, with those inside directives and strings."""
    return [word for token in tokens for word in re.findall(r"\w+", token)]


def pastes_tokens(tokens: Iterable[str]) -> bool:
    """Say whether a macro can make names that the code never spells out."""
    return any(token.startswith("#") and "##" in token for token in tokens)


def without_struct(tokens: list[str], name: str) -> list[str]:
    """Drop a struct's definition, if it is no template and nothing else names it."""
    if tokens.count(name) != 1 or any(t.startswith("#") and name in t for t in tokens):
        return tokens
    at = tokens.index(name)
    if tokens[at - 1 : at + 2] != ["struct", name, "{"] or (at > 1 and tokens[at - 2] == ">"):
        return tokens
    end = after_brackets(tokens, at + 1)
    # An inline variable's initialiser runs, and a friend or a macro serves code outside.
    acts_outside = any(t in ("inline", "friend") or t.startswith("#") for t in tokens[at:end])
    if tokens[end] != ";" or acts_outside:
        return tokens
    return tokens[: at - 1] + tokens[end + 1 :]


def without_dead_branches(
    engine: list[str], game: Collection[str], false: Collection[str]
) -> list[str]:
    """Resolve each `if constexpr` whose whole test is known to fail.

    Such a test is one of the constants `false`, or a PROBE for a member that `game` never names.
    """
    tokens = list(engine)
    at = 0
    while at < len(tokens):
        if tokens[at : at + 3] == ["if", "constexpr", "("]:
            branch = after_brackets(tokens, at + 2)
            test = " ".join(tokens[at + 3 : branch - 1])
            probe = PROBE.fullmatch(test)
            is_dead = test in false or (probe and probe[1] not in game)
            end = _after_statement(tokens, branch) if is_dead else None
            if end and not _has_directive(tokens[at : end + 1]):
                if tokens[end] == "else":
                    del tokens[at : end + 1]
                else:
                    tokens[at:end] = [] if tokens[at - 1] in (";", "{", "}") else [";"]
                continue
        at += 1
    return tokens


def without_unused_functions(engine: list[str], users: Sequence[str]) -> list[str]:
    """Drop each function that neither the rest of the engine nor `users` names."""
    directives = (token for token in engine if token.startswith("#"))
    mentions = Counter([*engine, *users, *words_in(directives)])
    for at, name in enumerate(engine[:-1]):
        if not name.isidentifier() or name in NOT_FUNCTIONS or engine[at + 1] != "(":
            continue
        body = after_brackets(engine, at + 1)
        if engine[body] == "const":
            body += 1
        is_initialiser_or_operator = engine[at - 1] in (":", ",", "operator")
        if engine[body] != "{" or is_initialiser_or_operator:
            continue
        end = after_brackets(engine, body)
        if engine[at:end].count(name) != mentions[name] or _has_directive(engine[at:end]):
            continue
        start = at
        while start and engine[start - 1] not in (";", "{", "}", ":"):
            if engine[start - 1].startswith("#"):
                break
            start -= 1
        return without_unused_functions(engine[:start] + engine[end:], users)
    return engine


def _has_directive(tokens: Iterable[str]) -> bool:
    """Say whether any directive but a loop's pragma stands among the tokens."""
    return any(t.startswith("#") and not t.startswith("#pragma GCC unroll") for t in tokens)


def after_brackets(tokens: Sequence[str], at: int) -> int:
    """Return the index after the bracket that closes the one at `at`."""
    depth = 0
    for index in range(at, len(tokens)):
        if tokens[index] in OPENING:
            depth += 1
        elif tokens[index] in CLOSING:
            depth -= 1
        if not depth:
            return index + 1
    return len(tokens) - 1


def _after_statement(tokens: Sequence[str], at: int) -> int | None:
    """Return the index after a block, a HEADED statement or a simple one. None for any other."""
    first = tokens[at]
    if first == "{":
        return after_brackets(tokens, at)
    if first in HEADED:
        head = at + 2 if tokens[at + 1] == "constexpr" else at + 1
        end = _after_statement(tokens, after_brackets(tokens, head))
        if end and first == "if" and tokens[end] == "else":
            return _after_statement(tokens, end + 1)
        return end
    is_label = tokens[at + 1] == ":" or first == "case"
    is_macro = first.isupper()
    if is_label or is_macro or first in ("do", "try", "[") or first.startswith("#"):
        return None
    while tokens[at] != ";":
        if tokens[at] in CLOSING:
            return None
        at = after_brackets(tokens, at)
    return at + 1
