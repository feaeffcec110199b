import pytest

from support import CONNECT4_RUN, CONNECT4_SETTINGS, run


@pytest.fixture(scope="session")
def connect4_home(tmp_path_factory):
    """A folder with a finished run. Its tests share the xdist group "train"."""
    home = tmp_path_factory.mktemp("é 100% home")
    done = run("train", f"run.dir={CONNECT4_RUN}", "iterations=3", *CONNECT4_SETTINGS, cwd=home)
    assert str(home / CONNECT4_RUN / "bot.cpp") in done.stdout
    assert "95% interval" in done.stdout
    assert "the learner runs on cpu" in done.stderr
    assert "MLflow is behind" not in done.stderr
    assert "\x1b" not in done.stderr
    return home
