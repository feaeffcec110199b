"""A handle on an actor whose calls the type checker can follow."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Concatenate, cast

import ray


class Remote[A]:
    def __init__(self, kind: type[A], **options: Any) -> None:
        """Start an actor of this class, with Ray's options."""
        self._handle = ray.remote(kind).options(**options).remote()

    def call[**P, T](
        self, method: Callable[Concatenate[A, P], T], *arguments: P.args, **keywords: P.kwargs
    ) -> Future[T]:
        """Call one of the class's methods in the actor, as in `call(Worker.play_shard, ...)`."""
        answer = getattr(self._handle, method.__name__).remote(*arguments, **keywords)
        return cast(Future[T], answer.future())

    def kill(self) -> None:
        ray.kill(self._handle)


def shared[T](value: T) -> T:
    """Store a value in the cluster. An actor that is given the result receives the value itself."""
    return cast(T, ray.put(value))
