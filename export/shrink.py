"""Strip C++ of its comments and white space, and keep every token as it is."""

import re
from collections.abc import Iterable
from itertools import groupby

LINE_WIDTH = 100
TOKEN = re.compile(
    r"""
      //(?:\\\n|[^\n])* | /\*.*?\*/ | \\?\n | [^\S\n]+
    | (?:u8|[uUL])? R"(?P<fence>[^\s()\\]{0,16})\( .*? \)(?P=fence)" \w*
    | (?:u8|[uUL])? (?: "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*' ) \w*
    | \.?\d (?: [eEpP][+-] | '\w | [\w.] )*
    | (?:[\w$]|\\U)+
    | <=> | ->\* | \.\.\. | <<= | >>= | :: | -> | \.\* | \+\+ | -- | << | >> | && | \|\| | \#\#
    | [-+*/%&|^!=<>]= | <: | :> | <% | %> | %: | /\* | .
    """,
    re.VERBOSE | re.DOTALL,
)


def tokenise(source: str) -> list[str]:
    """Split C++ into tokens, without comments or white space. A directive is one token."""
    tokens: list[str] = []
    for line in _logical_lines(source):
        if line[0] == "#":
            tokens.append("".join(line))
        else:
            tokens.extend(token for token in line if token != " ")
    return tokens


def render(tokens: Iterable[str]) -> str:
    """Join tokens into compact C++.

    Directives keep their own lines. Other lines break where a space was needed anyway.
    """
    lines: list[str] = []
    for directives, group in groupby(tokens, lambda token: token.startswith("#")):
        run = list(group)
        lines += run if directives else _join(run)
    return "".join(f"{line}\n" for line in lines)


def _plain(token: re.Match[str]) -> str:
    """Join continued lines, and escape what an editor might normalise. A raw string stays."""
    if token["fence"] is not None:
        return token[0]
    joined = token[0].replace("\\\n", "")
    return re.sub(r"[^\0-\x7f]", lambda letter: f"\\U{ord(letter[0]):08x}", joined)


def _logical_lines(source: str) -> list[list[str]]:
    """Return each non-empty line's tokens, with one space for any run of spaces and comments."""
    lines: list[list[str]] = [[]]
    for match in TOKEN.finditer(TOKEN.sub(_plain, source)):
        token = match[0]
        if token == "\n":
            lines.append([])
        elif not token.isspace() and not token.startswith(("//", "/*")):
            lines[-1].append(token)
        elif lines[-1] and lines[-1][-1] != " ":
            lines[-1].append(" ")
    return [line[:-1] if line[-1] == " " else line for line in lines if line]


def _join(tokens: list[str]) -> list[str]:
    """Join tokens into lines, with a space only where two tokens would otherwise merge."""
    lines: list[str] = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        merged = TOKEN.match(before + token)
        needs_space = merged is not None and merged[0] != before
        if not lines or (needs_space and len(lines[-1]) > LINE_WIDTH):
            lines.append(token)
        else:
            lines[-1] += f" {token}" if needs_space else token
    return lines
