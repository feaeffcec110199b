"""Folders and leases on a real S3 store."""

import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from pocketzero import UserError
from pocketzero.actors.worker import ShardJob
from pocketzero.actors.workers import UNDELIVERED
from pocketzero.storage import bucket, locks
from pocketzero.storage.folder import Folder
from pocketzero.storage.shard_store import ShardStore
from s3 import Proxy, seaweedfs
from simulated import simulated_workers
from support import free_port, needs, wait_for

pytestmark = pytest.mark.xdist_group("s3")

# For each address that it reads, it tries for the lease, and keeps it until the next line.
RIVAL = """
import sys
from pocketzero.storage.folder import Folder
from pocketzero.storage import locks
locks.RENEWAL = 0.2
for address in sys.stdin:
    try:
        with locks.locked(Folder.open(address.strip()), ".lock"):
            print("runs", flush=True)
            input()
    except locks.Busy:
        print("refused", flush=True)
        input()
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    needs("weed")
    with seaweedfs(tmp_path_factory.mktemp("store")) as variables:
        yield variables


@pytest.fixture
def configure(monkeypatch):
    """Return a function that sets variables, as for a new process."""

    def set_variables(**variables):
        for name, value in variables.items():
            if value is None:
                monkeypatch.delenv(name, raising=False)
            else:
                monkeypatch.setenv(name, value)
        bucket._client.cache_clear()

    set_variables(**dict.fromkeys(name for name in os.environ if name.startswith("AWS_")))
    set_variables(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE="config",
        AWS_SHARED_CREDENTIALS_FILE="credentials",
    )
    yield set_variables
    bucket._client.cache_clear()


@pytest.fixture
def proxy(store, configure):
    with Proxy(store["AWS_ENDPOINT_URL"]) as proxy:
        configure(**store | {"AWS_ENDPOINT_URL": proxy.endpoint})
        yield proxy


@pytest.fixture
def folder(proxy, tmp_path):
    return Folder.open(f"s3://runs/{tmp_path.name}")


def refusal(status, code):
    body = f"<Error><Code>{code}</Code><Message>Not now.</Message></Error>"
    head = f"HTTP/1.1 {status} No\r\nContent-Length: {len(body)}\r\nConnection: close"
    return f"{head}\r\n\r\n{body}".encode()


@pytest.mark.parametrize("address", ["s3://runs/é x+%41/", "é x+%41"])
def test_a_bucket_behaves_as_a_folder_on_a_disk(proxy, address):
    folder = Folder.open(address)
    assert (folder.names(), folder.has("a"), folder.size("a")) == ([], False, 0)
    for name, data in {"a/b": b"12", "a/bc": b"", "a/d/e": b"3", "a.x": b"4", ".x": b"5"}.items():
        folder.write(name, data)
    assert folder.names() == ["a", "a.x"]
    assert folder.sizes("a") == {"a/b": 2, "a/bc": 0, "a/d": 0}
    assert [folder.has(name) for name in ("a", "a/bc", "a/", "a.")] == [True, True, True, False]
    assert (folder.size("a/b"), pickle.loads(pickle.dumps(folder)).read("a/b")) == (2, b"12")
    folder.delete("a/b", "missing")
    assert folder.names("a") == ["a/bc", "a/d"]
    with pytest.raises(FileNotFoundError, match="a/b"):
        folder.read("a/b")


def test_a_shard_is_one_request_and_pruning_takes_one_for_a_thousand(folder, proxy):
    store = ShardStore(folder)
    proxy.requests.clear()
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(store.publish, [b"x"] * 1010))
    assert [text.split()[0] for text in proxy.requests] == ["PUT"] * 1010
    assert ShardStore(folder).since(0, 2000) == list(range(1010))  # A listing of two pages.
    proxy.requests.clear()
    store.prune(end=1005, room=0)
    assert len(proxy.requests) == 2
    assert [shard.number for shard in ShardStore(folder).before(1007)] == [1006, 1005]


@pytest.mark.parametrize(
    ("address", "variables", "cause"),
    [
        ("s3://other/x", {}, "NoSuchBucket"),
        ("s3://runs/x", {"AWS_ACCESS_KEY_ID": "nobody"}, "InvalidAccessKeyId"),
        ("s3://runs/x", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "SignatureDoesNotMatch"),
        ("s3://runs/x", {"AWS_ACCESS_KEY_ID": None}, "Unable to locate credentials"),
        ("s3://runs/x", {"AWS_PROFILE": "nobody"}, r"profile \(nobody\)"),
        ("s3://runs/x", {"AWS_ENDPOINT_URL": "http://"}, "Invalid endpoint"),
        ("s3://no name/x", {}, "Invalid bucket name"),
    ],
)
def test_a_wrong_setting_is_refused_with_its_cause(proxy, configure, address, variables, cause):
    configure(**variables)
    with pytest.raises(UserError, match=f"(?s)Cannot open {address}: .*{cause}"):
        Folder.open(address)
    assert len(proxy.requests) <= 1


def test_a_store_that_is_down_is_refused_at_the_start(proxy, configure):
    configure(AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}")
    with pytest.raises(UserError, match="Could not connect"):
        Folder.open("s3://runs/x")


def test_only_a_failure_that_may_pass_is_tried_again(folder, proxy):
    proxy.answers = [refusal(503, "SlowDown")]
    folder.write("a", b"1")
    for status, code in ((400, "ExpiredToken"), (403, "AccessDenied"), (404, "NoSuchBucket")):
        proxy.answers = [refusal(status, code)]
        with pytest.raises(OSError, match=code) as caught:
            folder.read("a")
        assert caught.type is OSError
    assert folder.read("a") == b"1"


def test_the_usual_settings_give_the_region_and_the_endpoint(proxy, configure, store):
    def region_used(**variables):
        configure(**variables)
        proxy.requests.clear()
        Folder.open("s3://runs")
        return proxy.requests[0].partition("Credential=")[2].split("/")[2]

    direct = store["AWS_ENDPOINT_URL"]
    Path("config").write_text(f"[default]\nregion = eu-west-3\nendpoint_url = {proxy.endpoint}\n")
    assert region_used(AWS_ENDPOINT_URL=direct, AWS_ENDPOINT_URL_S3=proxy.endpoint) == "eu-west-3"
    assert region_used(AWS_DEFAULT_REGION="eu-west-2") == "eu-west-2"
    assert region_used(AWS_REGION="eu-west-1") == "eu-west-1"
    assert region_used(AWS_ENDPOINT_URL=None, AWS_ENDPOINT_URL_S3=None) == "eu-west-1"


def test_of_two_processes_that_start_together_exactly_one_gets_the_lease(folder, proxy):
    """Each folder serves twice: when it has no lease, and when that has been given back."""
    proxy.delay = 0.01
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with (
        subprocess.Popen([sys.executable, "-c", RIVAL], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", RIVAL], **pipes) as second,
    ):
        for number in range(50):
            for rival in (first, second):
                print(folder.at(str(number % 25)), file=rival.stdin)
            outcomes = sorted(rival.stdout.readline() for rival in (first, second))
            assert outcomes == ["refused\n", "runs\n"]
            for rival in (first, second):
                print(file=rival.stdin)
            wait_for(lambda n=number: not folder.read(f"{n % 25}/.lock"))
    claims = [text for text in proxy.requests if "if-none-match" in text.lower()]
    assert len(claims) > 25  # So both have claimed, and the store has decided.


def test_a_lease_runs_out_and_its_former_holder_changes_nothing(folder, monkeypatch):
    monkeypatch.setattr(locks, "LEASE", 2)
    monkeypatch.setattr(locks, "RENEWAL", 60)  # As if the holder were suspended.
    other = Folder.open(folder.path)
    with locks.locked(folder, ".lock"):
        childs = pickle.loads(pickle.dumps(folder))
        childs.write("a", b"1")
        with locks.locked(other, ".lock"):
            for late in (folder, childs):
                with pytest.raises(locks.Busy):
                    late.write("a", b"late")
                with pytest.raises(locks.Busy):
                    late.delete("a")
        other.write(".lock", b"another")
    assert (other.read(".lock"), other.read("a")) == (b"another", b"1")


def test_a_lease_that_is_renewed_refuses_a_later_process(folder):
    with locks.locked(folder, ".lock"):
        with pytest.raises(locks.Busy), locks.locked(Folder.open(folder.path), ".lock"):
            pass
        folder.write("a", b"1")


def test_a_claim_whose_answer_is_lost_still_wins(folder, proxy):
    proxy.lost_answers = 1
    with locks.locked(folder, ".lock"):
        assert not proxy.lost_answers


def test_workers_play_on_while_the_store_hangs_but_not_for_ever():
    is_back = threading.Event()
    waiting = []

    def deliver(shard):
        waiting.append(shard)
        is_back.wait()
        raise OSError("The disk is full.")

    with simulated_workers(4, b"shard") as workers:
        workers.feed(lambda: (None, ShardJob(None, 0, seconds=0.01)), deliver)
        try:
            wait_for(lambda: len(waiting) >= 4 * UNDELIVERED, 20)
            time.sleep(0.5)
            assert len(waiting) <= 4 * (UNDELIVERED + 1)
        finally:
            is_back.set()
        with pytest.raises(OSError, match="disk is full"):
            wait_for(workers.check, 20)
