"""Start a private Ray on this machine that contacts nothing else and listens on loopback only."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import psutil

from pocketzero import UserError
from pocketzero.actors.janitor import start_janitor

# Ray reads this on import. Without it, it looks for a route outside and listens on every interface.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import ray

REAL_HOME = "POCKETZERO_REAL_HOME"
TOKEN = secrets.token_hex(32)  # One a process, because Ray keeps the first that it reads.


@contextmanager
def local_cluster(cores: int | None, gpus: int) -> Iterator[int]:
    """Yields the number of cores to use: `cores`, or all that Ray finds."""
    # Under /tmp, since the sockets in this folder need short paths.
    with tempfile.TemporaryDirectory(prefix="pz", dir="/tmp", ignore_cleanup_errors=True) as home:
        # Ray asks the cloud's metadata address where it runs, even with its statistics off,
        # unless the home folder has this file.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            REAL_HOME: str(Path.home()),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": TOKEN,
        }
        before = set(psutil.Process().children(recursive=True))
        with ExitStack() as janitor:
            try:
                with _environment(settings):
                    _start_ray(cores, gpus, home)
                started = set(psutil.Process().children(recursive=True)) - before
                janitor.enter_context(start_janitor(home, started))
                yield int(ray.cluster_resources()["CPU"])
            finally:
                ray.shutdown()


def _start_ray(cores: int | None, gpus: int, folder: str) -> None:
    ray.init(
        address="local",
        num_cpus=cores,
        num_gpus=gpus,
        include_dashboard=False,
        object_store_memory=256 * 2**20,
        logging_level=logging.ERROR,
        log_to_driver=False,
        _temp_dir=folder,
    )


def fetch(references: Any) -> Any:
    """`ray.get`, which raises a user's mistake or a failed write as it was raised in the actor."""
    try:
        return ray.get(references)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, UserError | OSError):
            raise error.cause from None
        raise
    except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError) as error:
        reason = str(error).strip().splitlines()[0]
        raise UserError(f"A worker process died. {reason} The same command continues.") from error


def is_ready(reference: Any) -> bool:
    return bool(ray.wait([reference], timeout=0)[0])


class Actor:
    def __init__(self) -> None:
        """Go back to the user's home folder, where compilers and outside bots keep their files."""
        os.environ["HOME"] = os.environ[REAL_HOME]

    @classmethod
    def start(cls, **resources: float) -> Any:
        return ray.remote(cls).options(**resources).remote()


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
