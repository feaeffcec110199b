"""Choose where the learner runs."""

import shutil
import subprocess
from pathlib import Path

from pocketzero.errors import UserError

NVIDIA_VENDOR = "0x10de\n"


def choose_device(wanted: str) -> str:
    """Resolve "auto", "cpu" or "cuda" to "cpu" or "cuda".

    Raise UserError if a GPU is present or asked for but torch cannot use it, so that a GPU never
    idles by accident.
    """
    gpu = None if wanted == "cpu" else _nvidia_gpu()
    if wanted != "cuda" and not gpu:
        return "cpu"
    import torch  # Slow, and only needed here on a machine with a GPU.

    try:
        (torch.ones(1, device="cuda") + 1).item()
    except (AssertionError, RuntimeError) as error:
        found = f"This machine has an NVIDIA GPU ({gpu})" if gpu else "You chose device=cuda"
        raise UserError(
            f"{found}, but torch {torch.__version__} cannot use it: {str(error).splitlines()[0]}. "
            "Install a CUDA build of torch that suits the driver, or pass device=cpu."
        ) from error
    return "cuda"


def _nvidia_gpu() -> str | None:
    """Return the NVIDIA GPU's name, a note that its driver is broken, or None if there is none."""
    if not (tool := shutil.which("nvidia-smi")):
        return None
    query = [tool, "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True)
    names = done.stdout.strip().splitlines()
    if done.returncode:  # A broken driver, or only the tool left over from another machine.
        vendors = (path.read_text() for path in Path("/sys/bus/pci/devices").glob("*/vendor"))
        return "whose driver does not answer" if NVIDIA_VENDOR in vendors else None
    return names[0] if names else None
