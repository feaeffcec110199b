"""Learning that stays on a GPU. These nets are so small that feeding them is the whole problem.

So the window is kept there with its inputs encoded, and a step, from drawing its batch to averaging
the weights, is one CUDA graph that never waits for the host.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pocketzero.engine.nets.inputs import Inputs
from pocketzero.engine.rules.positions import load_rules
from pocketzero.engine.rules.states import States
from pocketzero.learner.data.window import Window
from pocketzero.learner.optimising.trainer import Batch

IMAGES = 2  # Symmetric copies kept of each position, which is drawn only two or three times.
CHUNK = 16384  # Positions that one thread encodes at a time.
WARM_UP = 3  # Steps that must run before one can be captured.


class ResidentWindow(Window):
    """A window of encoded positions on the device. The host keeps a copy, for distillation."""

    def __init__(self, inputs: Inputs, megabytes: float, device: str, device_bytes: int) -> None:
        super().__init__(load_rules(inputs.game).state_size, megabytes)
        self._inputs = inputs
        self._images = min(IMAGES, inputs.symmetries)
        kind = torch.int16 if inputs.size < 2**15 else torch.int32
        # Each image has its active inputs and an int64 head. The position has a float32 target.
        position_bytes = self._images * (inputs.max_active * kind.itemsize + 8) + 4
        self.capacity = max(1, min(self.capacity, device_bytes // position_bytes))
        shape = self.capacity, self._images
        self._active = torch.empty((*shape, inputs.max_active), dtype=kind, device=device)
        self._heads = torch.empty(shape, dtype=torch.int64, device=device)
        self._targets = torch.empty(self.capacity, device=device)
        self._range = torch.zeros(2, dtype=torch.int64, device=device)  # The end, and the span.

    def focus(self, newest: int) -> None:
        """Restrict `draw` to the `newest` positions."""
        self._range.copy_(torch.tensor([self._end, min(newest, len(self))]))

    def draw(self, count: int) -> Batch:
        """Return a random batch, without waiting for the host."""
        chance = torch.randint(2**62, (count,), device=self._range.device)
        slots = (self._range[0] - 1 - chance // self._images % self._range[1]) % self.capacity
        images = chance % self._images
        return self._active[slots, images].int(), self._heads[slots, images], self._targets[slots]

    def _put(self, start: int, states: States, targets: NDArray[np.float32]) -> None:
        super()._put(start, states, targets)
        device = self._range.device
        symmetries = self._inputs.symmetries
        chosen = np.random.default_rng(abs(start)).integers(symmetries, size=(len(states), 1))
        images = ((chosen + np.arange(self._images)) % symmetries).astype(np.uint8)

        def encode(at: int) -> tuple[Tensor, Tensor]:
            copies = states[at : at + CHUNK].repeat(self._images, 0)
            active, heads = map(
                torch.from_numpy, self._inputs.encode(copies, images[at : at + CHUNK].ravel())
            )
            return active.to(self._active.dtype), heads

        slots = torch.arange(start, start + len(states), device=device) % self.capacity
        self._targets[slots] = torch.tensor(targets, device=device)
        starts = range(0, len(states), CHUNK)
        with ThreadPoolExecutor() as pool:
            for at, (active, heads) in zip(starts, pool.map(encode, starts), strict=True):
                part = slots[at : at + CHUNK]
                self._active[part] = active.to(device).view(len(part), self._images, -1)
                self._heads[part] = heads.to(device).view(len(part), self._images)


class Captured:
    """A callable that runs `step`. On a GPU it replays a CUDA graph after WARM_UP calls."""

    def __init__(self, step: Callable[[], None], device: str) -> None:
        self._step = step
        self._captures = device == "cuda"
        self._calls = 0
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        self._calls += 1
        if not self._captures:
            self._step()
        elif self._calls <= WARM_UP:  # Capturing needs these on a stream of their own.
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                self._step()
            torch.cuda.synchronize()
        else:
            if self._graph is None:
                self._graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(self._graph):
                    self._step()
            self._graph.replay()
