"""Join a Ray cluster, or start a private one that listens on loopback and contacts nothing else.

Ray reads on import whether it may use the network. So import the rest of `actors` only within
`connected`.
"""

import logging
import os
import secrets
import signal
import site
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pocketzero.actors.janitor import start_janitor
from pocketzero.cores import available_cores
from pocketzero.errors import UserError

REAL_HOME = "POCKETZERO_REAL_HOME"
PRIVATE = {
    # Without this, Ray looks for a route outside and listens on every interface.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_worker_niceness": "0",  # Ray's default of 15 starves a run beside any other program.
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # One per process: Ray keeps the first that it reads.
}


@dataclass(frozen=True)
class Connection:
    address: str
    environment: Mapping[str, str] = field(repr=False)  # What another process needs to join.


def cluster_address(chosen: str | None) -> str | None:
    """Return the address of the cluster to join, or None to start a private one.

    The default is RAY_ADDRESS, which `ray job submit` sets.
    """
    address = chosen or os.environ.get("RAY_ADDRESS")
    return None if address == "local" else address or None


@contextmanager
def connected(address: str | None, cores: int | None, gpus: int) -> Iterator[Connection]:
    """Join the cluster at `address`, or start a private one with these `cores` and `gpus`."""
    with ExitStack() as stack:
        if address:
            _join(address)
        else:
            _start(cores, gpus, stack)
        import ray

        stack.callback(ray.shutdown)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray's own prints a crash.
        yield Connection(ray.get_runtime_context().gcs_address, {} if address else PRIVATE)


def _join(address: str) -> None:
    import ray

    try:
        host, _, port = address.rpartition(":")
        if port.isdecimal() and "://" not in host:  # Ray would try for minutes.
            socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise UserError(f"Cannot join the Ray cluster at '{address}': {error}") from error


def _start(cores: int | None, gpus: int, stack: ExitStack) -> None:
    # Under /tmp, since the sockets in this folder need short paths.
    home = stack.enter_context(
        tempfile.TemporaryDirectory(prefix="pz", dir="/tmp", ignore_cleanup_errors=True)
    )
    # Ray asks the cloud's metadata address where it runs, even with its statistics off, unless
    # the home folder has this file.
    Path(home, "ray_bootstrap_config.yaml").write_text("{}")
    homes = {"HOME": home, "PYTHONUSERBASE": site.getuserbase(), REAL_HOME: str(Path.home())}
    stack.enter_context(start_janitor(home))
    stack.enter_context(_environment(PRIVATE))
    with _environment(homes):
        import ray

        stack.callback(ray.shutdown)
        ray.init(
            address="local",
            num_cpus=min(cores or available_cores(), available_cores()),
            num_gpus=gpus,
            include_dashboard=False,
            object_store_memory=512 * 2**20,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=home,
        )


@contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in settings}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def is_in_ray_working_dir(path: str) -> bool:
    """Say whether a path lies in the working folder of a Ray job, which Ray deletes."""
    return "/runtime_resources/working_dir_files/" in path
