"""Encode positions as batches, and bring them to the device as fast as it learns them.

Batches travel in bundles: tensors with one more axis in front. A CPU takes one batch at a time. For
a GPU, threads encode the next bundles while it learns one, so it holds no window of its own.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.rules.states import States
from pocketzero.learner.device import feeding_threads

BUNDLE_POSITIONS = 32_768
MOST_BATCHES = 16  # In a bundle.

Batch = tuple[Tensor, Tensor, Tensor]  # Active inputs, heads and targets.
Examples = tuple[States, NDArray[np.float32]]  # Positions and their targets.
Source = Callable[[np.random.Generator, int], Examples]  # Draws so many, on any thread.


def encode(
    inputs: Inputs, examples: Examples, random: np.random.Generator, pinned: bool = False
) -> Batch:
    """Return a batch on the host, with each position under a random symmetry.

    A GPU can copy from `pinned` memory while it computes.
    """
    states, targets = examples
    images = random.integers(inputs.symmetries, size=len(states), dtype=np.uint8)
    active = torch.empty(len(states), inputs.max_active, dtype=torch.int32, pin_memory=pinned)
    heads = inputs.encode(states, images, into=active.numpy())[1]
    return active, torch.from_numpy(heads), torch.from_numpy(targets)


def on_device(batch: Batch, device: str) -> Batch:
    active, heads, targets = (tensor.to(device) for tensor in batch)
    return active, heads, targets


def bundle_length(batch: int, device: str) -> int:
    """Return the number of batches in a bundle."""
    return 1 if device == "cpu" else min(max(1, BUNDLE_POSITIONS // batch), MOST_BATCHES)


def bundles(
    inputs: Inputs,
    source: Source,
    batch: int,
    device: str,
    random: np.random.Generator,
    count: int | None = None,
) -> closing[Generator[Batch, None, None]]:
    """Return a context that yields `count` bundles on the device, or else bundles without end.

    `source` is not called any more once the context has ended.
    """
    length = bundle_length(batch, device)

    def make(random: np.random.Generator) -> Batch:
        examples = source(random, length * batch)
        active, heads, targets = encode(inputs, examples, random, pinned=device == "cuda")
        return active.view(length, batch, -1), heads.view(length, -1), targets.view(length, -1)

    numbers = range(2**62 if count is None else count)
    if device == "cpu":
        return closing(make(random) for _ in numbers)
    return closing(_uploaded(make, (random.spawn(1)[0] for _ in numbers)))


def _uploaded(
    make: Callable[[np.random.Generator], Batch], randoms: Iterator[np.random.Generator]
) -> Generator[Batch, None, None]:
    """Yield a bundle on the GPU for each random generator, in order."""
    threads = feeding_threads("cuda")
    copier = torch.cuda.Stream()
    pool = ThreadPoolExecutor(threads)
    try:
        making = deque(pool.submit(make, r) for _, r in zip(range(threads), randoms, strict=False))
        while making:
            made = making.popleft().result()
            if random := next(randoms, None):
                making.append(pool.submit(make, random))
            with torch.cuda.stream(copier):
                bundle = on_device(made, "cuda")
            # The bundle before this one is now learned, so the next copy may reuse its memory.
            torch.cuda.current_stream().synchronize()
            yield bundle
    finally:
        pool.shutdown(cancel_futures=True)
        torch.cuda.current_stream().synchronize()
