import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from support import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Compiling is a third of the tests' work, so all clones share what they have compiled.
os.environ["POCKETZERO_CACHE"] = str(Path.home() / ".cache/pocketzero-tests")
os.environ["OMP_NUM_THREADS"] = "1"  # Torch's threads would spin beside the other tests.
os.environ["PATH"] = os.pathsep.join(
    [
        str(Path(sys.executable).parent),
        os.environ["PATH"],
        str(ROOT / "build/tools/bin"),
        "/usr/sbin",
    ]
)
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("RAY_ADDRESS", None)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["AWS_REGION"] = "us-east-1"
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the tests of unit/, and start the long tests first, so that none is left for last."""
    for item in items:
        if item.path.parent.name == "unit":
            item.add_marker("unit")
    items.sort(key=lambda item: not is_long(item))


def is_long(item):
    is_marked = item.get_closest_marker("long") is not None
    return is_marked or item.path.parent.name in ("faults", "integration")
