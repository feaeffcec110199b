"""Choose where the learner runs."""

import logging
import warnings
from collections.abc import Callable
from functools import cache

from pocketzero.errors import UserError
from pocketzero.torch_build import advice, find_gpu


@cache
def _warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def choose_device(wanted: str, say: Callable[[str], None] = _warn_once) -> str:
    """Resolve "auto", "cpu" or "cuda" to "cpu" or "cuda".

    If torch cannot use the machine's GPU, "auto" says how to get it, and "cuda" raises UserError.
    """
    gpu = None if wanted == "cpu" else find_gpu()
    if wanted != "cuda" and not gpu:
        return "cpu"
    import torch  # Slow, and only needed here on a machine with a GPU.

    try:
        with warnings.catch_warnings(action="ignore"):  # Torch warns at length of an old card.
            (torch.ones(1, device="cuda") + 1).item()
    except (AssertionError, RuntimeError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        card = f"the {gpu.name}" if gpu else "a GPU"
        trouble = f"torch {torch.__version__} cannot use {card} ({cause})."
        remedy = advice(gpu, torch.__version__) if gpu else "Without one, give device=cpu."
        if wanted == "cuda":
            raise UserError(f"You chose device=cuda, but {trouble} {remedy}") from error
        say(f"The learner runs on the CPU, since {trouble} {remedy}")
        return "cpu"
    return "cuda"
