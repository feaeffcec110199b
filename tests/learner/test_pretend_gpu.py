import re
import sys

import pytest

from support import TESTS, run


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="Triton is only built for Linux")
def test_the_gpus_tests_pass_on_a_pretend_gpu():
    command = [sys.executable, "-m", "pytest", "-q", "-p", "pretend_gpu", "-p", "no:cacheprovider"]
    hidden = {"PYTHONPATH": str(TESTS), "CUDA_VISIBLE_DEVICES": "", "PYTEST_ADDOPTS": ""}
    said = run(TESTS / "learner/test_gpu.py", command=command, env=hidden).stdout
    assert re.search(r"\d\d passed", said)
