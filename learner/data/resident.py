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

IMAGES = 2  # Of each position, under different symmetries. It is drawn only two or three times.
CHUNK = 16384  # Positions that one thread encodes at a time.
WARM_UP = 3  # Steps that must run before one can be captured.


class ResidentWindow(Window):
    """It keeps the positions on the host too, for a student."""

    def __init__(self, inputs: Inputs, megabytes: float, device: str, device_bytes: int) -> None:
        super().__init__(load_rules(inputs.game).state_size, megabytes)
        self._inputs, self._images = inputs, min(IMAGES, inputs.symmetries)
        kind = torch.int16 if inputs.size < 2**15 else torch.int32
        each = self._images * (inputs.max_active * kind.itemsize + 8) + 4
        self.capacity = max(1, min(self.capacity, device_bytes // each))
        shape = self.capacity, self._images
        self._active = torch.empty((*shape, inputs.max_active), dtype=kind, device=device)
        self._heads = torch.empty(shape, dtype=torch.int64, device=device)
        self._targets = torch.empty(self.capacity, device=device)
        self._range = torch.zeros(2, dtype=torch.int64, device=device)  # The end, and the span.

    def focus(self, newest: int) -> None:
        """Sets the positions that `draw` takes from."""
        self._range.copy_(torch.tensor([self._end, min(newest, len(self))]))

    def draw(self, count: int) -> Batch:
        chance = torch.randint(2**62, (count,), device=self._range.device)
        slots = (self._range[0] - 1 - chance // self._images % self._range[1]) % self.capacity
        images = chance % self._images
        return self._active[slots, images].int(), self._heads[slots, images], self._targets[slots]

    def _put(self, start: int, states: States, targets: NDArray[np.float32]) -> None:
        super()._put(start, states, targets)
        device, symmetries = self._range.device, self._inputs.symmetries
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
    """Calls `step`, and on a GPU replays its graph instead from the fourth call on."""

    def __init__(self, step: Callable[[], None], device: str) -> None:
        self._step, self._captures, self._calls = step, device == "cuda", 0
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
