"""CUDA graphs. A step's kernels are so short that starting each from Python would take longer."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor


class Graph:
    """Runs one piece of work many times. On a GPU it records the work once, and then replays it."""

    def __init__(self, device: str) -> None:
        self._stream = torch.cuda.Stream() if device == "cuda" else None
        self._is_warm = False
        self._graph: torch.cuda.CUDAGraph | None = None

    def run(self, work: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
        """Return `work(*tensors)`. Every call must have the same work and the same shapes.

        The work must not wait for the GPU. Whatever else it reads must be constant, or a tensor
        that is only ever changed in place.
        """
        if not self._stream:
            return work(*tensors)
        if not self._is_warm:
            return self._warm_up(work, tensors)
        self._graph = self._graph or self._record(work, tensors)
        for fixed, tensor in zip(self._arguments, tensors, strict=True):
            fixed.copy_(tensor)
        self._graph.replay()
        return self._result.clone()

    def _warm_up(self, work: Callable[..., Tensor], tensors: Sequence[Tensor]) -> Tensor:
        """Do the work plainly, so that it compiles its kernels and makes its lasting tensors."""
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            result = work(*tensors)
        torch.cuda.synchronize()
        self._is_warm = True
        return result

    def _record(
        self, work: Callable[..., Tensor], tensors: Sequence[Tensor]
    ) -> torch.cuda.CUDAGraph:
        self._arguments = [tensor.clone() for tensor in tensors]
        graph = torch.cuda.CUDAGraph()
        # Other threads go on asking CUDA for pinned memory.
        with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
            self._result = work(*self._arguments)
        return graph
