"""A real S3 store on loopback, and a proxy that makes it as slow as a distant one."""

import contextlib
import os
import random
import re
import socket
import socketserver
import subprocess
import threading
import time
from pathlib import Path

import boto3

from support import wait_for

SERVERS = "master", "volume", "filer", "s3"
REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) (/\S*) HTTP/1\.1\r\n")
GRPC_OFFSET = 10_000  # Each of SeaweedFS's servers also listens this much higher.


@contextlib.contextmanager
def seaweedfs(folder):
    """Serve a store with the bucket `runs`, and yield the variables that lead to it."""
    ports = dict(zip(SERVERS, _free_ports(len(SERVERS)), strict=True))
    key, secret = "tester", os.urandom(9).hex()
    variables = {
        "AWS_ACCESS_KEY_ID": key,
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3']}",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = ["weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-s3.port.iceberg=0"]
    command += ["-volume.max=0", "-master.volumeSizeLimitMB=1024", "-master.telemetry=false"]
    command += [f"-{server}.port={port}" for server, port in ports.items()]
    # By default it makes seven volumes, and may hold up writes for 15 seconds meanwhile.
    environment = os.environ | variables | {"WEED_MASTER_VOLUME_GROWTH_COPY_1": "1"}
    with (
        Path(folder, "log").open("w") as log,
        subprocess.Popen(command, env=environment, stderr=log) as server,
    ):
        try:
            wait_for(lambda: _listens(ports["s3"]), 60)
            session = boto3.Session(key, secret, region_name="us-east-1")
            client = session.client("s3", endpoint_url=variables["AWS_ENDPOINT_URL"])
            client.create_bucket(Bucket="runs")
            yield variables
        finally:
            server.kill()
            for port in [*ports.values(), *(port + GRPC_OFFSET for port in ports.values())]:
                for path in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    path.unlink()


def _free_ports(count):
    """Choose below the range that the system gives to other tests' connections."""
    ports = random.sample(range(10_000, 20_000), 100)
    return [port for port in ports if not (_listens(port) or _listens(port + GRPC_OFFSET))][:count]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Proxy(socketserver.ThreadingTCPServer):
    """Passes requests on to a store after `delay` seconds, and records their first bytes."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, endpoint, delay=0):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.store_port = int(endpoint.rpartition(":")[2])
        self.endpoint = f"http://127.0.0.1:{self.server_address[1]}"
        self.delay = delay
        self.requests = []
        self.answers = []  # The next requests get these, and never reach the store.
        self.lost_answers = 0  # So many of the next writes succeed, and their client never hears.
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Connection(socketserver.BaseRequestHandler):
    loses_the_answer = False

    def handle(self):
        proxy = self.server
        with (
            socket.create_connection(("127.0.0.1", proxy.store_port)) as store,
            contextlib.suppress(OSError),
        ):
            for end in (store, self.request):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pass_answers, args=[store], daemon=True).start()
            while data := self.request.recv(2**20):
                if REQUEST.match(data):
                    proxy.requests.append(data[:2000].decode(errors="replace"))
                    time.sleep(proxy.delay)
                    if proxy.answers:
                        self.request.sendall(proxy.answers.pop(0))
                        break
                    if proxy.lost_answers and data.startswith(b"PUT"):
                        proxy.lost_answers -= 1
                        self.loses_the_answer = True
                store.sendall(data)
            store.shutdown(socket.SHUT_RDWR)

    def pass_answers(self, store):
        with contextlib.suppress(OSError):
            while data := store.recv(2**20):
                if self.loses_the_answer and not data.startswith(b"HTTP/1.1 100"):
                    break
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)
