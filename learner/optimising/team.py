"""Several CPU threads that train one net. Each step learns from one batch of each thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from pocketzero.learner.data.batches import Batch
from pocketzero.learner.optimising.cpu_table import CpuTable
from pocketzero.learner.optimising.trainer import TABLE, Trainer


class Team:
    """A trainer and its helpers, which read its weights and have gradients of their own.

    The result does not depend on how the threads are scheduled.
    """

    def __init__(self, trainer: Trainer, threads: int) -> None:
        assert isinstance(trainer.table, CpuTable)
        self.size = threads
        self._trainer, self._table = trainer, trainer.table
        self._members = [trainer, *map(trainer.helper, self._table.helpers(threads - 1))]
        self._pool = ThreadPoolExecutor(threads - 1)

    def step(self, batch_of: Callable[[int], Batch]) -> Tensor:
        """Learn from the batches that `batch_of` makes for each thread, and return their loss."""
        errors = self._on_each(lambda own: self._members[own].find_gradients(batch_of(own)))
        self._on_each(self._table.average_gradients)
        for name, weight in self._trainer.weights.items():
            if name != TABLE:
                gradients = (member.weights[name].grad for member in self._members)
                weight.grad = torch.stack([g for g in gradients if g is not None]).mean(0)
        self._trainer.follow_gradients()
        return torch.stack(errors).mean()

    def _on_each[T](self, work: Callable[[int], T]) -> list[T]:
        """Call `work` with each thread's number. The caller is thread 0."""
        others = self._pool.map(work, range(1, self.size))
        return [work(0), *others]
