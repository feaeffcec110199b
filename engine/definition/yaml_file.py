"""YAML as a user wrote it: each mistake has its line, and no key silently replaces another."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import yaml
from yaml.reader import ReaderError

from pocketzero.errors import UserError

MOST_VALUES = 10_000  # With every alias followed.


class _Loader(yaml.SafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError) as error:  # Such as a thirteenth month.
            raise _mistake(node, f"cannot read '{node.value}' as {node.tag}") from error


def parse_yaml(text: str, path: Path) -> object:
    """Return the parsed document. Raise UserError if it is malformed or too large."""
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if next(islice(_entries(root), MOST_VALUES, None), None):
            raise UserError(f"{path} has more than {MOST_VALUES:,} values.")
        return None if root is None else loader.construct_document(root)
    except RecursionError as error:
        raise UserError(f"{path} is nested too deeply.") from error
    except ReaderError as error:
        line = text.count("\n", 0, error.position)
        problem = error.reason
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = error.problem
    raise UserError(f"{path}, line {line + 1}: This is not YAML: {problem}.")


def place_of(text: str, path: Path, key: str) -> str:
    """Return the file and line of a dotted key, or of its nearest enclosing section if absent."""
    lines = dict(reversed(list(_entries(yaml.compose(text, _Loader)))))
    key = key.lower()
    while key and key not in lines:
        key = key.rpartition(".")[0]
    return f"{path}, line {lines[key]}" if key else str(path)


def _entries(node: yaml.Node | None, key: str = "") -> Iterator[tuple[str, int]]:
    """Yield each value's dotted key, in lower case, and its line. Refuse a repeated key."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield key, item.start_mark.line + 1
            yield from _entries(item, key)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for name, value in node.value:
            if not isinstance(name, yaml.ScalarNode):
                raise _mistake(name, "a key must be a word or a number")
            inner = f"{key}.{name.value}".removeprefix(".").lower()
            if inner in seen:
                raise _mistake(name, f"the key '{name.value}' stands twice")
            seen.add(inner)
            yield inner, name.start_mark.line + 1
            yield from _entries(value, inner)


def _mistake(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
