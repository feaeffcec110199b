"""What all actors share: their start, their results and their deaths."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from pocketzero.actors.start import REAL_HOME
from pocketzero.collector import collect_seldom
from pocketzero.engine.native.sources import adopt_engine_sources, engine_sources
from pocketzero.errors import UserError


class Died(Exception):
    """An actor's process or its node is gone."""


def resources(kind: str) -> int:
    """Return the "CPU" or "GPU" count of the nodes that are alive."""
    return int(ray.cluster_resources().get(kind, 0))


def await_cores(say: Callable[[str], None]) -> int:
    """Wait until the cluster has cores, and return their number.

    A cluster's head may have none, and its other nodes may still be starting.
    """
    if not resources("CPU"):
        say("Waiting for a node with cores.")
    while not (cores := resources("CPU")):
        time.sleep(1)
    return cores


def beside_driver() -> NodeAffinitySchedulingStrategy:
    """Return a strategy that prefers the driver's node for an actor."""
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)


@contextmanager
def own_errors() -> Iterator[None]:
    """Unwrap an actor's UserError or OSError, and raise Died if the actor is gone."""
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, UserError | OSError):
            raise error.cause from None
        raise
    except ray.exceptions.RayError as error:
        raise Died(str(error).strip().partition("\n")[0]) from error


class Actor:
    """The base class of the workers and the learner."""

    def __init__(self) -> None:
        """Go back to the user's home folder, where compilers and outside bots keep their files."""
        collect_seldom()
        if home := os.environ.get(REAL_HOME):
            os.environ["HOME"] = home

    def require_engine(self, sources: Mapping[str, str]) -> None:
        """Take the driver's engine sources. Raise UserError on a cluster's node that has others."""
        if REAL_HOME in os.environ:  # A private Ray has the driver's own installation.
            adopt_engine_sources(sources)
        if sources != engine_sources():
            node = ray.util.get_node_ip_address()
            raise UserError(f"The node {node} has another version of pocketzero than the driver.")
