"""Which torch a machine gets, and what happens where it cannot use the GPU."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import torch

from pocketzero import torch_build
from pocketzero.pipeline.cli import main
from pocketzero.torch_build import CUDA_BUILDS, Gpu, advice, find_gpu, suitable_build
from support import ROOT, needs


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Return a function that puts a shell script on the PATH."""

    def write(name, script):
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    return write


@pytest.mark.parametrize(
    ("answer", "build", "remedy"),
    [
        ("NVIDIA L4, 580.95.05, 8.9", "cu132", "pip install torch==2.16.0+cu132 --index-url"),
        ("NVIDIA GeForce RTX 3060, 550.120, 8.6", "cu126", "whl/cu126"),
        ("Tesla V100, 580.95.05, 7.0", "cu126", "whl/cu126"),
        ("NVIDIA GeForce GTX 1080, 580.95.05, 6.1", "cpu", "No build"),
        ("NVIDIA GeForce RTX 5090, 570.86.16, 12.0", "cpu", "driver 580 or later"),
        ("Tesla T4, 510.47.03, 7.5", "cpu", "driver 580 or later"),
        ("Tesla K80, 470.256.02, 3.7", "cpu", "No build"),
    ],
)
def test_a_card_gets_the_build_that_can_use_it(program, answer, build, remedy):
    program("nvidia-smi", f"echo '{answer}'")
    assert suitable_build(find_gpu()) == build
    assert remedy in advice(find_gpu(), "2.16.0+cpu")


def test_the_builds_have_the_cards_that_torch_lists():
    for build in CUDA_BUILDS:
        cards = torch.cuda.PYTORCH_RELEASES_CODE_CC[f"{build.tag[2:4]}.{build.tag[4]}"]["x86_64"]
        oldest = min(card for card in cards if card >= 70)
        assert (10 * build.oldest_card, int(build.newest_card)) == (oldest, max(cards) // 10)
    assert "check the driver" in advice(Gpu("L4", 580, 8.9), "2.16.0+cu132")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a choice of builds")
def test_a_machine_with_no_gpu_installs_the_build_without_cuda(tmp_path, monkeypatch, capsys):
    """Pip's own index has only the default build, as PyPI has."""
    for folder, version in (("own", "0.1"), ("index/cpu", "0.1+cpu")):
        Path(folder, "torch").mkdir(parents=True)
        name = f"torch-{version}-py3-none-any.whl"
        Path(folder, "torch/index.html").write_text(f'<a href="{name}">{name}</a>')
        with zipfile.ZipFile(Path(folder, "torch", name), "w") as wheel:
            info = f"torch-{version}.dist-info"
            metadata = f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
            wheel.writestr(f"{info}/METADATA", metadata)
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{info}/RECORD", "")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_INDEX_URL", (tmp_path / "own").as_uri())
    monkeypatch.setenv("PIP_TARGET", "target")
    monkeypatch.setattr(torch_build, "INDEX", (tmp_path / "index").as_uri())
    monkeypatch.setattr(torch_build, "find_gpu", lambda: None)
    Path("constraints.txt").write_text("numpy==2\ntorch==0.1\n")
    torch_build.install(Path("constraints.txt"))
    assert [path.name for path in Path("target").iterdir()] == ["torch-0.1+cpu.dist-info"]

    shutil.rmtree("index")
    torch_build.install(Path("constraints.txt"))
    assert "torch==0.1+cpu is out of reach" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("pretence", "message"),
    [
        ("sys.version_info = (3, 13, 0)", "needs Python 3.14"),
        ("sys.version_info = (3, 15, 0)", "needs Python 3.14"),
        ("platform.mac_ver = lambda: ('15.1', (), 'x86_64')", "Apple silicon"),
        ("platform.mac_ver = lambda: ('13.6', (), 'arm64')", "macOS 14"),
    ],
)
def test_make_refuses_a_python_that_has_no_torch_or_ray_before_it_makes_anything(pretence, message):
    needs("make")
    Path("sitecustomize.py").write_text(f"import platform, sys\n{pretence}\n")
    for name in ("Makefile", "pyproject.toml", "constraints.txt", ".python-version"):
        shutil.copy(ROOT / name, ".")
    command = ["make", ".venv/bin/python", f"PYTHON={sys.executable}"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": "."}, capture_output=True)
    assert message in done.stderr.decode()
    assert done.returncode
    assert not Path(".venv").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot use a GPU")
def test_a_gpu_that_torch_cannot_use_stops_only_a_run_that_has_chosen_it(program, capsys):
    """The limit of one character ends each run just after its choice of a device."""
    program("nvidia-smi", "echo 'Test Card, 550.120, 8.6'")
    said = {}
    for device in ("auto", "cpu", "cuda"):
        with pytest.raises(SystemExit):
            main(["train", "game=oware", f"device={device}", "export.limit=1"])
        said[device] = capsys.readouterr().err.splitlines()
    (refusal,) = said["cuda"]
    note, *rest = said["auto"]
    assert rest == said["cpu"]
    assert "smallest needs" in rest[0]
    assert note.startswith("The learner runs on the CPU")
    assert refusal.startswith("pocketzero: You chose device=cuda")
    assert all("Test Card" in line and line.endswith("/whl/cu126") for line in (note, refusal))
