"""Choose where the learner runs."""

import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from pocketzero.cores import available_cores
from pocketzero.errors import UserError
from pocketzero.torch_build import Gpu, advice, find_gpu

MOST_FEEDING_THREADS = 16


@cache
def _warn_once(text: str) -> None:
    logging.getLogger(__name__).warning(text)


def choose_device(wanted: str, say: Callable[[str], None] = _warn_once) -> str:
    """Resolve "auto", "cpu" or "cuda" to "cpu" or "cuda".

    If it cannot use the machine's GPU, "auto" says how to get it, and "cuda" raises UserError.
    """
    gpu = None if wanted == "cpu" else find_gpu()
    if wanted != "cuda" and not gpu:
        return "cpu"
    if not (trouble := _trouble_with(gpu)):
        return "cuda"
    if wanted == "cuda":
        raise UserError(f"You chose device=cuda, but {trouble}")
    say(f"The learner runs on the CPU, since {trouble}")
    return "cpu"


def feeding_threads(device: str) -> int:
    """Return how many threads read shards and encode batches for a learner on this device."""
    return 1 if device == "cpu" else min(available_cores(), MOST_FEEDING_THREADS)


@contextmanager
def memory_errors() -> Iterator[None]:
    """Raise UserError in place of torch's error for a GPU that is full."""
    import torch

    try:
        yield
    except torch.OutOfMemoryError as error:
        raise UserError(
            "The GPU has run out of memory. End other programs that use it, "
            "lower learner.batch or the net's width, or give device=cpu."
        ) from error


def _trouble_with(gpu: Gpu | None) -> str | None:
    """Say why the learner cannot run on the GPU and what to do, or return None if it can."""
    import torch  # Slow, and only needed here on a machine with a GPU.

    card = f"the {gpu.name}" if gpu else "a GPU"
    try:
        with warnings.catch_warnings(action="ignore"):  # Torch warns at length of an old card.
            flag = torch.ones(1, device="cuda") - 1
            flag.item()
    except (AssertionError, RuntimeError) as error:
        remedy = advice(gpu, torch.__version__) if gpu else "Without one, give device=cpu."
        return f"torch {torch.__version__} cannot use {card} ({_cause(error)}). {remedy}"
    try:
        from pocketzero.learner.gpu_probe import mark

        with warnings.catch_warnings(action="ignore"):
            mark[1,](flag)
        flag.item()
    except Exception as error:  # It may come from Triton, a compiler or the driver.
        remedy = "It needs gcc or clang, and Python's headers."
        return f"Triton cannot run a kernel on {card} ({_cause(error)}). {remedy}"
    return None


def _cause(error: Exception) -> str:
    """Return the first sentence of an error's message."""
    return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
