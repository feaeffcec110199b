"""Strip C++ of its comments and white space, and keep every token as it is."""

import re
from itertools import accumulate

LINE_WIDTH = 100
TOKEN = re.compile(
    r"""
      //[^\n]* | /\*.*?\*/ | \n | [^\S\n]+
    | (?:u8|[uUL])? R"(?P<fence>[^\s()\\]{0,16})\( .*? \)(?P=fence)" \w*
    | (?:u8|[uUL])? (?: "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' ) \w*
    | \.?\d (?: [eEpP][+-] | '\w | [\w.] )*
    | [\w$]+
    | <=> | ->\* | \.\.\. | <<= | >>= | :: | -> | \.\* | \+\+ | -- | << | >> | && | \|\| | \#\#
    | [-+*/%&|^!=<>]= | <: | :> | <% | %> | %: | /\* | .
    """,
    re.VERBOSE | re.DOTALL,
)


def shrink(source: str) -> str:
    """Directives keep their own lines. Other lines break where a space was needed anyway."""
    lines: list[str] = []
    code: list[str] = []
    for tokens in _logical_lines(source):
        if tokens[0] == "#":
            lines += [*_join(code), "".join(tokens)]
            code = []
        else:
            code += (token for token in tokens if token != " ")
    return "".join(f"{line}\n" for line in [*lines, *_join(code)])


def without_struct(code: str, name: str) -> str:
    """Shrunk code less a struct's definition, if it is no template and nothing else names it."""
    tokens = [match[0] for match in TOKEN.finditer(code)]
    solid = [index for index, token in enumerate(tokens) if not token.isspace()]
    words = [tokens[index] for index in solid]
    if words.count(name) != 1 or words[(at := words.index(name)) - 2] == ">":
        return code
    if words[at - 1 : at + 2] != ["struct", name, "{"]:
        return code
    depths = accumulate((word == "{") - (word == "}") for word in words[at + 1 :])
    closing = next(index for index, depth in enumerate(depths, at + 1) if depth == 0)
    if words[closing + 1] != ";":
        return code
    return "".join(tokens[: solid[at - 1]] + tokens[solid[closing + 1] + 1 :])


def _logical_lines(source: str) -> list[list[str]]:
    """The tokens of each line that has any, with one space for any run of spaces and comments."""
    lines: list[list[str]] = [[]]
    for match in TOKEN.finditer(source.replace("\\\n", "")):
        token = match[0]
        if token == "\n":
            lines.append([])
        elif not token.isspace() and not token.startswith(("//", "/*")):
            lines[-1].append(token)
        elif lines[-1] and lines[-1][-1] != " ":
            lines[-1].append(" ")
    return [line[:-1] if line[-1] == " " else line for line in lines if line]


def _join(tokens: list[str]) -> list[str]:
    lines: list[str] = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        merged = TOKEN.match(before + token)
        needs_space = merged is not None and merged[0] != before
        if not lines or (needs_space and len(lines[-1]) > LINE_WIDTH):
            lines.append(token)
        else:
            lines[-1] += f" {token}" if needs_space else token
    return lines
