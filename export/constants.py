"""Take the engine's named constants and compile-time checks out of a bot, where they cost room."""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence

from pocketzero.export.prune import after_brackets

DEFINITION = ["inline", "constexpr", "int"]
# C++ and Python agree on these, and on their precedence, for numbers that are not negative.
OPERATORS: Mapping[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}


def without_assertions(engine: Sequence[str]) -> list[str]:
    """Drop each static_assert. Every other build of the engine has checked it."""
    tokens = list(engine)
    while "static_assert" in tokens:
        at = tokens.index("static_assert")
        del tokens[at : after_brackets(tokens, at + 1) + 1]
    return tokens


def with_constants_written_out(engine: Sequence[str], game: Sequence[str]) -> list[str]:
    """Put the value of each `inline constexpr int` in place of its name.

    A constant stays if its value is more than plain arithmetic, or if anything qualifies its name.
    """
    code = [*engine, *game]
    qualified = {code[at + 1] for at, token in enumerate(code[:-1]) if token in ("::", ".", "->")}
    values: dict[str, str] = {}
    tokens = []
    at = 0
    while at < len(engine):
        if engine[at : at + 3] == DEFINITION and engine[at + 4] == "=":
            name = engine[at + 3]
            end = engine.index(";", at)
            value = _evaluate([values.get(token, token) for token in engine[at + 5 : end]])
            if value is not None and name not in qualified:
                values[name] = str(value)
                at = end + 1
                continue
        tokens.append(values.get(engine[at], engine[at]))
        at += 1
    return tokens


def _evaluate(tokens: Sequence[str]) -> int | None:
    """Return the value of a C++ integer expression, or None if it is not plain arithmetic."""
    try:
        return _value(ast.parse(" ".join(tokens).replace("'", ""), mode="eval").body)
    except (SyntaxError, ValueError):
        return None


def _value(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        value = node.value
    elif isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        value = OPERATORS[type(node.op)](_value(node.left), _value(node.right))
    else:
        raise ValueError("more than plain arithmetic")
    if not 0 <= value < 2**31:
        raise ValueError("beyond the numbers on which C++ and Python agree")
    return value
