"""A folder on S3. Each file is written in one request, so it appears whole or not at all."""

import contextlib
import logging
import math
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from http import HTTPStatus
from typing import Any, NamedTuple

from botocore import exceptions

from pocketzero.errors import UserError
from pocketzero.storage.folder import S3, Folder

PATIENCE = 1800.0  # Seconds for which to keep retrying an unreachable store.
SILENCE = 5  # Seconds without a byte, after which a request has failed.
CONNECTIONS = 128  # More than the threads that use one store.
DELETED_AT_ONCE = 1000  # The most objects that S3 deletes in one request.

# What a later attempt may not meet. Any other failure, such as a wrong key, is final.
PASSING_CODES = {"RequestTimeout", "ConditionalRequestConflict"}
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
PASSING_ERRORS = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.FlexibleChecksumError,
)

logger = logging.getLogger(__name__)


class Version(NamedTuple):
    """An object's contents at one time. Where there is no object, both fields are empty."""

    data: bytes = b""
    etag: str = ""


class Changed(OSError):
    """A conditional write has found another version than it expected."""


@dataclass(frozen=True)
class Bucket(Folder):
    """A folder on S3. It retries an unreachable store for `patience` seconds.

    Each attempt to write or delete first calls the `guards`, which raise to forbid it. They are
    pickled too, so that a child process works under this process's leases.
    """

    patience: float = PATIENCE
    guards: list[Callable[[], None]] = field(default_factory=list, compare=False)

    @staticmethod
    def connect(address: str) -> "Bucket":
        """Open an s3:// address, or raise UserError.

        The usual AWS variables and files give the credentials, the region and any other endpoint.
        """
        bucket = Bucket(address.rstrip("/"))
        if "@" in bucket._bucket_name:
            raise UserError("Give S3 credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
        try:
            replace(bucket, patience=0).names()
        except OSError as error:
            raise UserError(f"Cannot open {error}") from error
        return bucket

    def has(self, name: str) -> bool:
        return self._key(name) in self._list(self._key(name))

    def size(self, name: str) -> int:
        return self._list(self._key(name)).get(self._key(name), 0)

    def read(self, name: str) -> bytes:
        return self._get(name).data

    def version(self, name: str) -> Version:
        try:
            return self._get(name)
        except FileNotFoundError:
            return Version()

    def write(self, name: str, data: bytes) -> None:
        self._put(name, data)

    def swap(self, name: str, expected: Version, data: bytes) -> bool:
        """Write a file only if it still is the expected version, and say whether it was."""
        condition = {"IfMatch": expected.etag} if expected.etag else {"IfNoneMatch": "*"}
        try:
            self._put(name, data, **condition)
        except (Changed, FileNotFoundError):
            return False
        return True

    def delete(self, *names: str) -> None:
        objects = [{"Key": self._key(name)} for name in names]
        for start in range(0, len(objects), DELETED_AT_ONCE):
            self._delete(objects[start : start + DELETED_AT_ONCE])

    def sweep_up(self) -> None:
        """Do nothing: the store drops a request that was cut short."""

    def _entries(self, subfolder: str) -> dict[str, int]:
        prefix = f"{self._key(subfolder)}/".lstrip("/")
        return {
            key.removeprefix(prefix): size
            for key, size in self._list(prefix).items()
            if key.startswith(prefix)  # Some tools store an object for the folder itself.
        }

    @property
    def _bucket_name(self) -> str:
        return self.path.removeprefix(S3).partition("/")[0]

    def _key(self, name: str) -> str:
        return self.at(name).removeprefix(S3).partition("/")[2].rstrip("/")

    def _list(self, prefix: str) -> dict[str, int]:
        """Return the size of each object and folder whose key starts so, but of none deeper."""

        def request(client: Any) -> dict[str, int]:
            sizes: dict[str, int] = {}
            pages = client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket_name, Prefix=prefix, Delimiter="/"):
                sizes |= {entry["Prefix"]: 0 for entry in page.get("CommonPrefixes", ())}
                sizes |= {entry["Key"]: entry["Size"] for entry in page.get("Contents", ())}
            return {key.rstrip("/"): size for key, size in sizes.items()}

        return self._send(request, self.path)

    def _get(self, name: str) -> Version:
        def request(client: Any) -> Version:
            answer = client.get_object(Bucket=self._bucket_name, Key=self._key(name))
            return Version(answer["Body"].read(), answer["ETag"])

        return self._send(request, self.at(name))

    def _put(self, name: str, data: bytes, **condition: str) -> None:
        def request(client: Any) -> None:
            self._ask_guards()
            client.put_object(Bucket=self._bucket_name, Key=self._key(name), Body=data, **condition)

        self._send(request, self.at(name))

    def _delete(self, objects: list[dict[str, str]]) -> None:
        def request(client: Any) -> None:
            self._ask_guards()
            answer = client.delete_objects(Bucket=self._bucket_name, Delete={"Objects": objects})
            if errors := answer.get("Errors"):
                raise exceptions.ClientError({"Error": errors[0]}, "DeleteObjects")

        self._send(request, self.path)

    def _ask_guards(self) -> None:
        for guard in list(self.guards):
            guard()

    def _send[T](self, request: Callable[[Any], T], address: str) -> T:
        """Make a request, and repeat it each second while the store cannot be reached."""
        deadline = time.monotonic() + self.patience
        while True:
            try:
                with _as_os_errors(address):
                    return request(_client())
            except ConnectionError as error:
                if time.monotonic() >= deadline:
                    raise
                _outages.report(error)
            time.sleep(1)


class _Outages:
    """Reports an outage of the store once, however many threads wait for it."""

    def __init__(self) -> None:
        self._last_failure = -math.inf

    def report(self, error: ConnectionError) -> None:
        is_new = time.monotonic() > self._last_failure + 3 * SILENCE
        self._last_failure = time.monotonic()
        if is_new:
            logger.warning(f"Waiting for the store of {error}")


_outages = _Outages()


@cache
def _client() -> Any:
    """Return this process's S3 client, which its threads share."""
    import boto3  # It is slow to import, and a run on a disk never needs it.
    from botocore.config import Config

    config = Config(
        connect_timeout=SILENCE,
        read_timeout=SILENCE,
        max_pool_connections=CONNECTIONS,
        retries={"total_max_attempts": 1},  # Each attempt must pass the guards again.
    )
    # Of AWS's two variables for the region, boto3 reads only AWS_DEFAULT_REGION.
    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    return session.client("s3", config=config)


@contextlib.contextmanager
def _as_os_errors(address: str) -> Iterator[None]:
    """Raise boto3's errors as a disk's are raised, and as ConnectionError if they may pass."""
    try:
        yield
    except PASSING_ERRORS as error:
        raise ConnectionError(f"{address}: {error}") from error
    except (exceptions.BotoCoreError, ValueError) as error:  # Such as a malformed endpoint.
        raise OSError(f"{address}: {error}") from error
    except exceptions.ClientError as error:
        code = error.response["Error"].get("Code")
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        text = f"{address}: {error.response['Error'].get('Message')} ({code})"
        if code in PASSING_CODES or status in PASSING_STATUSES:
            raise ConnectionError(text) from error
        if code == "NoSuchKey":
            raise FileNotFoundError(text) from error
        if status == HTTPStatus.PRECONDITION_FAILED:
            raise Changed(text) from error
        raise OSError(text) from error
