"""Choose where the learner runs."""

import shutil
import subprocess

from pocketzero import UserError


def choose_device(wanted: str) -> str:
    """From "auto", "cpu" or "cuda" to one of the last two. A GPU never idles by accident."""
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
    if not (tool := shutil.which("nvidia-smi")):
        return None
    query = [tool, "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True)
    names = done.stdout.strip().splitlines()
    return names[0] if names and not done.returncode else None
