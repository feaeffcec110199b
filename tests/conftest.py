import os

import pytest
from hypothesis import settings

from support import ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

os.environ["POCKETZERO_CACHE"] = str(ROOT / "build" / "cache")
os.environ["OMP_NUM_THREADS"] = "1"  # Torch's threads would spin beside the other tests.
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
