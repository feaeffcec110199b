"""Choose the build of torch that suits this machine. It needs only the standard library.

On Linux, pip's default torch brings gigabytes of CUDA 13, which only newer cards and drivers can
use. So `make` and a cluster's nodes first run this, which installs any other build that suits:

    python -m pocketzero.torch_build constraints.txt
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

INDEX = "https://download.pytorch.org/whl"
NVIDIA_VENDOR = "0x10de\n"


class Gpu(NamedTuple):
    name: str
    driver: int = 0  # Its major version. With 0, it is too old or too broken to say.
    capability: float = 0  # The card's compute capability.


class Build(NamedTuple):
    tag: str
    oldest_driver: int
    oldest_card: float
    newest_card: float


# Torch's cu126 has older cards too, but the learner's kernels need compute capability 7.0.
DEFAULT_BUILD = Build("cu132", oldest_driver=580, oldest_card=7.5, newest_card=12.9)
CUDA_BUILDS = DEFAULT_BUILD, Build("cu126", oldest_driver=525, oldest_card=7.0, newest_card=9.0)


def find_gpu() -> Gpu | None:
    """Return this machine's first NVIDIA GPU, if it has one."""
    if not (tool := shutil.which("nvidia-smi")):
        return None
    query = [tool, "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True).stdout
    if found := re.search(r"^(.+), (\d+)[\d.]*, (\d+\.\d+)$", answer, re.MULTILINE):
        return Gpu(found[1], int(found[2]), float(found[3]))
    # A driver that is broken or very old, or only the tool left over from another machine.
    vendors = (path.read_text() for path in Path("/sys/bus/pci/devices").glob("*/vendor"))
    return Gpu("NVIDIA card") if NVIDIA_VENDOR in vendors else None


def suitable_build(gpu: Gpu | None) -> str:
    """Return the tag of the newest build that can use this GPU, or else "cpu"."""
    for build in CUDA_BUILDS:
        if gpu and gpu.driver >= build.oldest_driver and _runs_on(build, gpu):
            return build.tag
    return "cpu"


def advice(gpu: Gpu, version: str) -> str:
    """Say in one sentence how to get a GPU that torch of this version cannot use."""
    release, _, installed = version.partition("+")
    tag = suitable_build(gpu)
    if tag not in ("cpu", installed):
        return f"To use it, run: pip install torch=={release}+{tag} --index-url {INDEX}/{tag}"
    if gpu.capability and not any(_runs_on(build, gpu) for build in CUDA_BUILDS):
        return "No build of this torch can run the learner on that card."
    if tag == "cpu":
        return f"To use it, install NVIDIA's driver {DEFAULT_BUILD.oldest_driver} or later."
    return "That build suits it, so check the driver, and CUDA_VISIBLE_DEVICES."


def install(constraints: Path) -> None:
    """Install the version of torch that a constraints file pins, unless the default build suits."""
    tag = suitable_build(find_gpu())
    if sys.platform != "linux" or tag == DEFAULT_BUILD.tag:
        return
    (pin,) = re.findall(r"^torch==\S+", constraints.read_text(), re.MULTILINE)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", f"{pin}+{tag}"]
    # Pip's own sources come first, since a machine behind a mirror may reach no others.
    for source in ([], ["--index-url", f"{INDEX}/{tag}"]):
        if not subprocess.run([*pip, *source], capture_output=True).returncode:
            return
    note = f"{pin}+{tag} is out of reach, so pip's default build is used. It takes gigabytes."
    print(note, file=sys.stderr)


def _runs_on(build: Build, gpu: Gpu) -> bool:
    return build.oldest_card <= gpu.capability <= build.newest_card


if __name__ == "__main__":
    install(Path(sys.argv[1]))
