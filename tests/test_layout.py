"""Which folder may import which."""

import ast

import pytest

from support import ROOT

MAY_IMPORT = {
    "engine": set(),
    "storage": set(),
    "conf": set(),
    "learner": {"engine", "storage"},
    "arena": {"engine", "storage"},
    "export": {"engine", "storage", "arena"},
    "actors": {"engine", "storage", "learner", "arena", "export"},
    "pipeline": {"engine", "storage", "learner", "arena", "export", "actors", "conf", "web"},
    "web": {"engine", "storage", "arena"},
}
ONLY_IN = {"ray": {"actors"}, "mlflow": {"pipeline"}, "hydra": {"conf"}, "pickle": set()}


def imports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports(folder):
    names = list(imports(folder))
    ours = {name[1] for name in names if name[0] == "pocketzero"}
    assert ours <= MAY_IMPORT[folder] | {
        folder,
        "UserError",
        "did_you_mean",
        "user_path",
        "awake",
        "cores",
        "passwords",
    }
    assert all(folder in ONLY_IN.get(name[0], {folder}) for name in names)
