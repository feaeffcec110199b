"""A cluster of two nodes, an S3 store, and the files that describe clusters."""

import json
import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import jsonschema
import pytest
import yaml

from pocketzero import UserError
from pocketzero.storage import locks
from pocketzero.storage.folder import Folder
from support import ROOT, free_port, needs, run_json, wait_for

EXAMPLES = ROOT / "examples" / "cluster"


def test_ray_up_and_ray_submit_train_a_bot_through_every_outage(tmp_path):
    needs("minio", "sshd", "rsync", "ip", "unshare")
    if os.getuid() and not os.environ.get("CI"):
        pytest.skip("needs root")
    subprocess.run([EXAMPLES / "rehearse.sh", tmp_path], check=True, timeout=700)
    players = "bot.cpp", "first.safetensors"
    (result,) = run_json("match", "oware", *players, "--games", 30, "--ms", 2)
    assert result["score"] > 0.75


@pytest.fixture
def store(monkeypatch):
    needs("minio")
    address = f"127.0.0.1:{free_port()}"
    settings = dict.fromkeys(("AWS_ACCESS_KEY_ID", "MINIO_ROOT_USER"), "tester")
    settings |= dict.fromkeys(("AWS_SECRET_ACCESS_KEY", "MINIO_ROOT_PASSWORD"), os.urandom(9).hex())
    settings |= {
        "AWS_ENDPOINT_URL": f"http://{address}",
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    Path("store/runs").mkdir(parents=True)
    with subprocess.Popen(
        ["minio", "--certs-dir", "certs", "server", "--address", address, "store"]
    ) as server:
        try:
            wait_for(opens)
            yield server
        finally:
            server.kill()


def opens():
    try:
        return Folder.open("s3://runs")
    except UserError:
        return False


def test_a_bucket_is_a_folder_whose_lease_admits_one_writer(store, monkeypatch):
    first, second = (Folder.open("s3://runs/é x/") for _ in range(2))
    first.write("a/b", b"12")
    assert (second.names(), second.sizes("a"), second.read("a/b")) == (["a"], {"a/b": 2}, b"12")
    with pytest.raises(UserError, match="no bucket 'other'"):
        Folder.open("s3://other/x")

    monkeypatch.setattr(locks, "LEASE", 4)
    with locks.locked(first, ".lock"):
        with pytest.raises(locks.Busy), locks.locked(second, ".lock"):
            pass
        time.sleep(0.5)  # Between two renewals, another takes over, as it may after an outage.
        second.write(".lock", b"another")
        time.sleep(locks.RENEWAL + 0.5)
        with pytest.raises(locks.Busy):
            first.write("a/b", b"late")
    assert (second.read(".lock"), second.read("a/b")) == (b"another", b"12")


@pytest.mark.parametrize("name", ["machines.yaml", "aws.yaml"])
def test_a_cluster_file_fits_rays_schema(name):
    schema = json.loads(
        (Path(find_spec("ray").origin).parent / "autoscaler/ray-schema.json").read_text()
    )
    jsonschema.validate(yaml.safe_load((EXAMPLES / name).read_text()), schema)


def test_the_docker_files_are_sound_and_have_no_secret_or_open_port():
    needs("docker-compose")
    subprocess.run(
        [Path(sys.executable).with_name("hadolint"), ROOT / "docker/Dockerfile"], check=True
    )
    command = ["docker-compose", "--env-file", os.devnull, "-f", ROOT / "docker/compose.yaml"]
    command += ["--profile", "gpu", "config"]
    secrets = dict.fromkeys(("RAY_AUTH_TOKEN", "S3_USER", "S3_PASSWORD"), "given")
    for missing in secrets:
        refused = subprocess.run(
            command, env=os.environ | secrets | {missing: ""}, capture_output=True
        )
        assert missing in refused.stderr.decode()
    services = yaml.safe_load(subprocess.check_output(command, env=os.environ | secrets))[
        "services"
    ]
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", ())} == {
        "127.0.0.1"
    }
    assert {
        services[name]["environment"]["RAY_AUTH_MODE"] for name in ("head", "worker", "learner")
    } == {"token"}
